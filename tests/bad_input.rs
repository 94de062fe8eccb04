use crate::support::{Desk, LLM};

#[test]
fn bad_input_names_its_cause_and_changes_no_project() {
    let desk = Desk::new();
    desk.ok("analyze labelled.csv --model tiny.safetensors --project p.edda");
    desk.write("numbers.csv", "a,b\n1,2\n3,4\n");
    desk.write("untargeted.csv", "text\nI love the parking.\n");
    desk.write("labels.csv", "text,target,stance\nI love it.,parking,favor\nI hate it.,parking,perhaps\n");
    desk.write("junk.safetensors", "not a model");
    let before = desk.read("p.edda");

    let tiny = "--model tiny.safetensors";
    for project in ["p.edda", "new.edda"] {
        for (arguments, causes) in [
            (format!("analyze absent.csv -t x {tiny}"), &["absent.csv", "Check the path"][..]),
            (format!("analyze numbers.csv -t x {tiny}"), &["no column of text", "--text-column"]),
            (format!("analyze untargeted.csv {tiny}"), &["--target"]),
            (format!("analyze untargeted.csv -t ' ' {tiny}"), &["target is empty"]),
            (format!("analyze labelled.csv --text-column words {tiny}"), &["\"words\"", "\"text\""]),
            (format!("analyze labelled.csv {tiny} -o out.pdf"), &[".xlsx"]),
            (format!("analyze labelled.csv {tiny} -o labelled.csv"), &["replace"]),
            (format!("analyze labelled.csv {tiny} -o nowhere/out.csv"), &["nowhere/out.csv"]),
            (format!("analyze labelled.csv {tiny} --engine ren"), &["--rationales"]),
            (format!("analyze labelled.csv {tiny} --explain"), &["edda models get smollm2-1.7b", "--yes"]),
            (format!("analyze labelled.csv {tiny} --explain --llm tiny"), &["tiny is an encoder"]),
            ("analyze labelled.csv".into(), &["edda models get deberta-v3-base"]),
            ("analyze labelled.csv --model nobody".into(), &["no classifier named \"nobody\""]),
            ("analyze labelled.csv --model junk.safetensors".into(), &["not a classifier"]),
            ("train labels.csv --name x --base tiny".into(), &["row 3", "\"perhaps\"", "favor, against"]),
            ("train untargeted.csv -t x --name x --base tiny".into(), &["--label-column"]),
            ("train labelled.csv --name starter --base tiny".into(), &["another name"]),
            (format!("augment labelled.csv --count 5 {tiny} --llm {LLM} --prompts nowhere"), &["holds no prompt"]),
        ] {
            desk.refuses(&format!("{arguments} --project {project}"), causes);
            assert!(desk.read("p.edda") == before && !desk.path("new.edda").exists(), "{arguments}");
        }
    }
    desk.refuses(&format!("analyze labelled.csv {tiny} --project numbers.csv"), &["not an Edda project"]);
}
