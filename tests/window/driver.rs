//! Works the real window as a person would: the page through tauri-driver, and native dialogs and
//! menus through xdotool.

use std::net::TcpListener;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use reqwest::blocking::Client;
use serde_json::{Value, json};

use crate::support::watch::strace_options;
use crate::support::{Desk, EDDA, repository};

const PATIENCE: Duration = Duration::from_secs(180);

pub struct Window {
    driver: Child,
    client: Client,
    session: String,
}

fn eventually<T>(mut attempt: impl FnMut() -> Option<T>) -> Option<T> {
    let began = Instant::now();
    loop {
        match attempt() {
            None if began.elapsed() < PATIENCE => std::thread::sleep(Duration::from_millis(300)),
            outcome => return outcome,
        }
    }
}

fn xdotool(arguments: &[&str]) -> Option<String> {
    let output = Command::new("xdotool").args(arguments).output().unwrap();
    output.status.success().then(|| String::from_utf8_lossy(&output.stdout).trim().into())
}

fn focus(title: &str) {
    let find = || xdotool(&["search", "--onlyvisible", "--name", &format!("^{title}$"), "windowfocus", "--sync"]);
    eventually(find).unwrap_or_else(|| panic!("no window is titled {title}"));
}

impl Window {
    pub fn open(desk: &Desk) -> Self {
        let [port, native] = [(); 2]
            .map(|()| TcpListener::bind("127.0.0.1:0").unwrap())
            .map(|free| free.local_addr().unwrap().port().to_string());
        let mut driver = Command::new("tauri-driver");
        driver.args(["--port", &port, "--native-port", &native]).env("EDDA_HOME", &desk.home).stderr(Stdio::null());
        desk.confine(&mut driver);
        let driver = driver.spawn();
        let client = Client::builder().no_proxy().timeout(PATIENCE).build().unwrap();
        let mut window = Self {
            driver: driver.expect("run this through ./dev test window"),
            client,
            session: format!("http://127.0.0.1:{port}/session"),
        };
        let program = Path::new(EDDA).with_file_name("edda-desktop").display().to_string();
        // With -D the app stays the driver's own child.
        let arguments = [vec!["-D".into()], strace_options(&desk.path("trace")), vec![program]].concat();
        let program = json!({"application": "/usr/bin/strace", "args": arguments});
        let session =
            eventually(|| window.post("", json!({"capabilities": {"alwaysMatch": {"tauri:options": program}}})));
        window.session += &format!("/{}", session.unwrap()["sessionId"].as_str().unwrap());
        window
    }

    fn post(&self, route: &str, body: Value) -> Option<Value> {
        let response = self.client.post(format!("{}{route}", self.session)).body(body.to_string()).send().ok()?;
        let (succeeded, mut reply) =
            (response.status().is_success(), serde_json::from_slice::<Value>(&response.bytes().ok()?).ok()?);
        succeeded.then(|| reply["value"].take())
    }

    fn script(&self, body: &str, argument: &str) -> Option<Value> {
        self.post("/execute/sync", json!({"script": body, "args": [argument]}))
    }

    fn wait<T>(&self, what: &str, attempt: impl FnMut() -> Option<T>) -> T {
        eventually(attempt).unwrap_or_else(|| panic!("Gave up on {what}. The window shows:\n{}", self.text("body")))
    }

    /// What the first element that matches a CSS selector says.
    pub fn text(&self, selector: &str) -> String {
        let text = self.script("return document.querySelector(arguments[0])?.innerText", selector);
        text.and_then(|text| text.as_str().map(String::from)).unwrap_or_default()
    }

    pub fn see_in(&self, selector: &str, words: &str) {
        self.wait(&format!("\"{words}\" in {selector}"), || self.text(selector).contains(words).then_some(()));
    }

    pub fn see(&self, words: &str) {
        self.see_in("body", words);
    }

    fn act(&self, xpath: &str, action: &str, body: Value) {
        self.wait(xpath, || {
            let element = self.post("/element", json!({"using": "xpath", "value": xpath}))?;
            self.post(&format!("/element/{}/{action}", element.as_object()?.values().next()?.as_str()?), body.clone())
        });
    }

    /// Clicks the enabled control whose words or label begin so.
    pub fn click(&self, name: &str) {
        let is_named = format!("starts-with(normalize-space(), \"{name}\") or starts-with(@aria-label, \"{name}\")");
        self.act(
            &format!("//*[self::button or self::summary or @role='button'][not(@disabled)][{is_named}]"),
            "click",
            json!({}),
        );
    }

    /// Clicks the first element that matches a CSS selector.
    pub fn click_on(&self, selector: &str) {
        self.wait(selector, || self.script("document.querySelector(arguments[0]).click()", selector));
    }

    /// Types into the field with this label.
    pub fn fill(&self, label: &str, text: &str) {
        self.act(
            &format!("//input[@aria-label=\"{label}\"] | //label[span=\"{label}\"]/*[2]"),
            "value",
            json!({"text": text}),
        );
    }

    pub fn choose(&self, label: &str, option: &str) {
        self.act(
            &format!("//select[@aria-label=\"{label}\"]/option[starts-with(., \"{option}\")]"),
            "click",
            json!({}),
        );
    }

    /// Presses a key with no field in focus, such as `2`.
    pub fn press(&self, key: &str) {
        self.script("document.activeElement.blur()", "");
        focus("Edda");
        xdotool(&["sleep", "0.5", "key", key]).unwrap();
    }

    /// With no window manager, a key can come before the focus does. A shortcut is safe to press again.
    pub fn shortcut(&self, key: &str, brings_up: &str) {
        self.wait(key, || {
            self.press(key);
            self.text("body").contains(brings_up).then_some(())
        });
    }

    pub fn answer_dialog(&self, title: &str, path: &Path) {
        // A Return that strays from the dialog must find no button to press.
        self.script("document.activeElement.blur()", "");
        focus(title);
        // GTK takes a moment before it listens, and another to accept what was typed.
        xdotool(&["sleep", "1", "key", "ctrl+l", "sleep", "0.5", "key", "ctrl+a", "type", path.to_str().unwrap()])
            .unwrap();
        self.wait(title, || {
            xdotool(&["sleep", "0.5", "key", "Return"]);
            // A second Return, sent while the dialog is closing, would press the button that opens it.
            let is_gone =
                |_| xdotool(&["sleep", "0.5", "search", "--onlyvisible", "--name", &format!("^{title}$")]).is_none();
            (0..16).any(is_gone).then_some(())
        });
    }

    /// Saves a picture of the window in the folder that `EDDA_SCREENS` names, if it names one.
    fn photograph(&self) {
        if let Some(folder) = std::env::var_os("EDDA_SCREENS") {
            let name = format!("{} {}.png", self.text("h1"), self.text("dialog h2"));
            Command::new("import").args(["-window", "root"]).arg(Path::new(&folder).join(name)).status().unwrap();
        }
    }

    /// Asserts that axe-core finds nothing serious on this screen, in either theme.
    pub fn assert_accessible(&self) {
        let axe = std::fs::read_to_string(repository().join("ui/node_modules/axe-core/axe.min.js")).unwrap();
        for theme in ["dark", "light"] {
            let audit = format!(
                "if (!window.axe) {{ {axe} }}
                document.documentElement.dataset.theme = '{theme}';
                axe.run().then(found => arguments[0](found.violations.filter(each => ['serious', 'critical'].includes(each.impact))
                    .map(each => [each.id, each.nodes[0].html])));"
            );
            assert_eq!(
                self.post("/execute/async", json!({"script": audit, "args": []})),
                Some(json!([])),
                "{theme}: {}",
                self.text("h1")
            );
        }
        self.photograph();
    }
}

impl Drop for Window {
    fn drop(&mut self) {
        self.client.delete(&self.session).send().ok();
        // Unlike a kill, this lets tauri-driver end the native driver too.
        Command::new("kill").arg(self.driver.id().to_string()).status().and_then(|_| self.driver.wait()).ok();
    }
}
