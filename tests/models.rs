use crate::support::{Desk, LLM, test_gguf};

#[test]
fn a_broken_model_is_refused_when_added_when_used_and_when_verified() {
    let (desk, whole) = (Desk::new(), std::fs::read(test_gguf()).unwrap());
    desk.write("text.gguf", "hello");
    desk.write("cut.gguf", &whole[..whole.len() / 2]);
    desk.refuses("models add text.gguf", &["not a GGUF file"]);
    desk.refuses("models add cut.gguf", &["damaged"]);
    assert!(!desk.ok("models list").contains("cut"));

    desk.write("Own Model.gguf", &whole);
    desk.ok("models add 'Own Model.gguf'");
    desk.ok("models verify own-model");
    let (installed, explain) = (
        "home/models/own-model/model.gguf",
        "analyze labelled.csv --model tiny.safetensors --explain --llm own-model --project p.edda",
    );
    desk.write(installed, [&[7; 64], &whole[64..]].concat());
    desk.refuses("models verify", &["own-model", "damaged"]);
    desk.refuses(explain, &["Cannot use the LLM"]);
    desk.write(installed, &whole[..1000]);
    desk.refuses(explain, &["edda models remove own-model"]);
    assert!(!desk.path("p.edda").exists());
    desk.ok("models remove own-model");
    desk.refuses("models remove ../models", &["cannot be a model's name"]);
}

#[test]
fn a_model_without_a_chat_template_is_refused() {
    let (desk, mut gguf) = (Desk::bare(), std::fs::read(test_gguf()).unwrap());
    let key = gguf.windows(13).position(|bytes| bytes == b"chat_template").unwrap();
    gguf[key] = b'x';
    desk.write("base.gguf", gguf);
    desk.refuses("models add base.gguf", &["no chat template", "instruction-tuned"]);
}

#[test]
fn another_computers_models_folder_adds_what_is_missing() {
    let (other, desk) = (Desk::new(), Desk::bare());
    desk.ok(&format!("models add '{}'", other.path("home/models/tiny").display()));
    desk.ok(&format!("models add '{}'", other.path("home/models").display()));
    assert_eq!(desk.ok("models list"), other.ok("models list"));
}

#[test]
fn a_bundle_sets_up_another_computer_and_a_damaged_one_is_refused() {
    let (connected, apart) = (Desk::new(), Desk::bare());
    connected.ok(&format!("models bundle tiny {LLM} -o '{}'", apart.path("stick").display()));
    let whole = apart.read("stick/tiny/model.safetensors");
    apart.write("stick/tiny/model.safetensors", [&whole[..whole.len() - 1], &[!whole[whole.len() - 1]]].concat());
    apart.refuses("models add stick", &["does not match its checksums"]);
    apart.write("stick/tiny/model.safetensors", whole);
    apart.ok("models add stick");
    let examined = apart.ok(&format!("doctor --llm {LLM}"));
    assert!(examined.contains(&format!("{LLM}, tiny")) && examined.matches("Works").count() == 2, "{examined}");
    assert!(examined.contains("edda models get deberta-v3-base"));
}
