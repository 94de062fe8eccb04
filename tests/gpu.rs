//! The Vulkan path, on Mesa's software device, which reads only a few tokens a second.
#![cfg(target_os = "linux")]

use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::process::Command;

use edda_core::Progress;
use edda_llm::{Choose, Llm, LocalLlm, Message, Request, Role};

use crate::support::{Desk, EDDA, test_gguf};

/// Edda with these variables set, on the device that llama.cpp passes over unless it is named.
fn edda_with(desk: &Desk, variables: &str) -> PathBuf {
    let driver = "${VK_ICD_FILENAMES:-$(ls /usr/share/vulkan/icd.d/lvp*$(uname -m).json /usr/share/vulkan/icd.d/lvp_icd.json 2>/dev/null)}";
    desk.write(
        "edda",
        format!(
            "#!/bin/sh\nexport VK_ICD_FILENAMES={driver} GGML_VK_VISIBLE_DEVICES=0\n{variables} exec '{EDDA}' \"$@\"\n"
        ),
    );
    std::fs::set_permissions(desk.path("edda"), std::fs::Permissions::from_mode(0o755)).unwrap();
    desk.path("edda")
}

fn probabilities(llm: &LocalLlm, progress: &Progress) -> Vec<f32> {
    let requests = ["I love it.", "Scrap it now!", "When is it?"].map(|text| Request {
        messages: vec![Message { role: Role::User, content: format!("Favor, against or neutral? {text}") }],
        opening: "Stance:".into(),
        choose: Some(Choose {
            lead: String::new(),
            options: [" favor", " against", " neutral"].map(String::from).into(),
        }),
        write: None,
    });
    llm.complete(&requests, progress).unwrap().into_iter().flat_map(|reply| reply.unwrap().probabilities).collect()
}

/// The processor rounds activations to 8 bits, which moves so small a model by several points.
fn assert_close(found: &[f32], expected: &[f32]) {
    assert!(
        found.len() == 9 && found.iter().zip(expected).all(|(a, b)| (a - b).abs() < 0.1),
        "{found:?} against {expected:?}"
    );
}

#[test]
fn vulkan_gives_the_processors_probabilities_and_gives_way_to_it_when_the_worker_dies() {
    let (desk, progress) = (Desk::bare(), Progress::default());
    let start = |variables| LocalLlm::start(&edda_with(&desk, variables), &test_gguf()).unwrap();
    let expected = probabilities(&start("EDDA_GPU=off"), &progress);

    let llm = start("");
    let found = probabilities(&llm, &progress);
    assert!(
        llm.placement().gpu.unwrap().contains("llvmpipe") && found != expected && progress.take_notices().is_empty()
    );
    assert_close(&found, &expected);

    assert!(Command::new("kill").args(["-9", &llm.process_id().to_string()]).status().unwrap().success());
    assert_eq!((probabilities(&llm, &progress), llm.placement().gpu), (expected.clone(), None));
    assert!(progress.take_notices().concat().contains("failed during a job"));

    assert_close(&probabilities(&start("EDDA_GPU_MB=550"), &progress), &expected);
    assert!(progress.take_notices().concat().contains("has room for 5 of the LLM's 31 layers"));

    assert_eq!(probabilities(&start("[ \"$EDDA_GPU\" = off ] || kill -SEGV $$;"), &progress), expected);
    assert!(progress.take_notices().concat().contains("failed as the model was loaded"));
}

#[test]
fn the_doctor_names_the_gpu_or_says_why_there_is_none() {
    let desk = Desk::bare();
    for (variables, fact) in [
        ("", "llvmpipe"),
        ("EDDA_GPU=off", "None. EDDA_GPU is off."),
        ("VK_ICD_FILENAMES=missing", "install its driver"),
    ] {
        let said = Command::new(edda_with(&desk, variables))
            .arg("doctor")
            .env("EDDA_HOME", &desk.home)
            .output()
            .unwrap()
            .stdout;
        assert!(String::from_utf8(said).unwrap().contains(fact), "{variables}");
    }
}
