// SPDX-License-Identifier: GPL-2.0-only OR MIT

//! Headless Chromium, driven through its debugging protocol on a pair of pipes.

use std::io::{BufRead, BufReader, Write};
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::process::{Child, ChildStdout, Command, Stdio};

use serde_json::{json, Value};
use tempfile::TempDir;

/// It reads commands from descriptor 3, and answers on 4.
const LAUNCH: &str = "exec timeout 300 chromium --headless --disable-gpu --disable-quic \
    --no-first-run --disable-background-networking --disable-component-update --disable-sync \
    --window-size=1400,900 --remote-debugging-pipe \"$@\" 3<&0 4>&1 </dev/null >/dev/null 2>&1";

pub struct Browser {
    child: Child,
    answers: BufReader<ChildStdout>,
    session: Option<Value>,
    _profile: TempDir,
}

impl Browser {
    pub fn open(page: &Path) -> Self {
        let profile = TempDir::new().unwrap();
        let is_root = profile.path().metadata().unwrap().uid() == 0;
        let mut child = Command::new("sh")
            .args(["-c", LAUNCH, "sh"])
            .arg(format!("--user-data-dir={}", profile.path().display()))
            .args(is_root.then_some("--no-sandbox"))
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let mut browser = Self {
            answers: BufReader::new(child.stdout.take().unwrap()),
            child,
            session: None,
            _profile: profile,
        };
        let target = browser.call("Target.createTarget", json!({"url": "about:blank"}));
        let attach = json!({"targetId": target["targetId"], "flatten": true});
        browser.session = Some(browser.call("Target.attachToTarget", attach)["sessionId"].take());
        browser.call("Runtime.enable", json!({}));
        browser.call(
            "Page.navigate",
            json!({"url": format!("file://{}", page.display())}),
        );
        while browser.eval("location.protocol + document.readyState") != "file:complete" {}
        browser
    }

    /// Any exception in the page fails the test.
    fn call(&mut self, method: &str, params: Value) -> Value {
        let mut message = json!({"id": 1, "method": method, "params": params});
        if let Some(session) = &self.session {
            message["sessionId"] = session.clone();
        }
        write!(self.child.stdin.as_ref().unwrap(), "{message}\0").unwrap();
        loop {
            let mut bytes = Vec::new();
            self.answers.read_until(0, &mut bytes).unwrap();
            assert_eq!(bytes.pop(), Some(0), "Chromium has gone");
            let mut answer: Value = serde_json::from_slice(&bytes).unwrap();
            assert_ne!(answer["method"], "Runtime.exceptionThrown", "{answer}");
            if answer["id"] == 1 {
                assert!(answer["error"].is_null(), "{answer}");
                assert!(answer["result"]["exceptionDetails"].is_null(), "{answer}");
                return answer["result"].take();
            }
        }
    }

    pub fn eval(&mut self, expression: &str) -> Value {
        let params = json!({"expression": expression, "returnByValue": true, "awaitPromise": true});
        self.call("Runtime.evaluate", params)["result"]["value"].take()
    }

    /// What a user sees in an element, once the page has been drawn.
    pub fn text(&mut self, selector: &str) -> String {
        self.eval("new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))");
        let text = self.eval(&format!("document.querySelector('{selector}').innerText"));
        text.as_str().unwrap().into()
    }

    pub fn mouse(&mut self, kind: &str, (x, y): (f64, f64), mut more: Value) {
        (more["type"], more["x"], more["y"]) = (kind.into(), x.into(), y.into());
        self.call("Input.dispatchMouseEvent", more);
    }

    pub fn drag(&mut self, from: (f64, f64), to: (f64, f64), shift: bool) {
        let button =
            json!({"button": "left", "clickCount": 1, "modifiers": if shift { 8 } else { 0 }});
        for (kind, at) in [
            ("mousePressed", from),
            ("mouseMoved", to),
            ("mouseReleased", to),
        ] {
            self.mouse(kind, at, button.clone());
        }
    }

    pub fn key(&mut self, key: &str) {
        self.call(
            "Input.dispatchKeyEvent",
            json!({"type": "keyDown", "key": key}),
        );
    }
}

impl Drop for Browser {
    /// It quits when its commands end.
    fn drop(&mut self) {
        drop(self.child.stdin.take());
        self.child.wait().ok();
    }
}
