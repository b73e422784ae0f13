// SPDX-License-Identifier: GPL-2.0-only OR MIT

//! `report --html`, in a browser.

use std::fs;

use gharial_synthetic::{busy, eventful, Load, HOSTILE_NAMES};
use serde_json::json;
use tempfile::TempDir;

use super::browser::Browser;

fn open(capture: &[u8]) -> Browser {
    let folder = TempDir::new().unwrap();
    let [file, page] = ["capture", "page.html"].map(|name| folder.path().join(name));
    fs::write(&file, capture).unwrap();
    fs::write(&page, super::gharial("report --html", &file)).unwrap();
    Browser::open(&page)
}

/// The point on the screen that is so far across a lane's plot, and in one of its events' rows.
fn point(browser: &mut Browser, lane: usize, across: f64, row: usize) -> (f64, f64) {
    serde_json::from_value(browser.eval(&format!(
        "{{ const box = lanes[{lane}].canvas.getBoundingClientRect();
            [box.left + GUTTER + {across} * plotWidth(), box.top + TASK_HEIGHT + ({row} + 0.5) * ROW_HEIGHT] }}"
    )))
    .unwrap()
}

fn tip(browser: &mut Browser, lane: usize, across: f64) -> String {
    let at = point(browser, lane, across, 0);
    browser.mouse("mouseMoved", at, json!({}));
    browser.text("#tip")
}

/// Whether a patch of an event's row has the red of a gap in it.
fn is_hatched(browser: &mut Browser, lane: usize, across: f64, row: usize) -> bool {
    browser.eval(&format!(
        "lanes[{lane}].canvas.getContext('2d')
            .getImageData(GUTTER + {across} * plotWidth(), TASK_HEIGHT + {row} * ROW_HEIGHT + 9, 9, 9)
            .data.some((red, i, all) => i % 4 == 0 && red > 190 && all[i + 1] < 120)"
    )) == true
}

#[test]
fn shows_tasks_gaps_and_hostile_names_and_can_be_explored() {
    let browser = &mut open(&eventful());
    assert_eq!(browser.text("#view"), "400 ms in view");
    let worker = tip(browser, 0, 0.3);
    assert!(
        worker.contains("worker (tid 7") && worker.contains("4,000"),
        "{worker}"
    );
    assert!(tip(browser, 0, 0.6).contains("samples lost"));
    assert!(tip(browser, 1, 0.4).contains("missing: someone else reprogrammed"));
    assert!(tip(browser, 1, 0.6).contains("offline"));
    assert!(is_hatched(browser, 1, 0.4, 1));
    assert!(!is_hatched(browser, 1, 0.4, 0) && !is_hatched(browser, 1, 0.9, 1));

    let tables = browser.text("#tables");
    for (index, (_, name)) in HOSTILE_NAMES.into_iter().enumerate() {
        assert!(tables.contains(name), "{name}");
        assert!(
            tip(browser, 1, (index as f64 + 0.2) / 40.0).contains(name.trim()),
            "{name}"
        );
    }
    assert_eq!(
        browser.eval("document.querySelectorAll('script, img').length"),
        2
    );
    assert_eq!(
        browser.eval("performance.getEntriesByType('resource').length"),
        0
    );

    browser.key("w");
    assert_eq!(browser.text("#view"), "200 ms in view");
    let [left, right] = [0.25, 0.75].map(|across| point(browser, 0, across, 0));
    browser.drag(left, right, false);
    assert_eq!(browser.eval("Math.round(view.from / 1e6)"), 0);
    browser.drag(left, right, true);
    assert_eq!(browser.eval("Math.round(view.from / 1e6)"), 50);
    browser.mouse("mouseWheel", left, json!({"deltaX": 0, "deltaY": -600}));
    while browser.eval("view.to - view.from < 2e7") != true {}

    browser.eval("[...document.querySelectorAll('tr')].find(tr => /slow-device.worker/.test(tr.innerText)).click()");
    assert_eq!(browser.text("#view"), "10 ms in view");
    let stall = tip(browser, 0, 0.5);
    assert!(
        stall.contains("irq 40: slow-device") && stall.contains("hit\tworker"),
        "{stall}"
    );
}

#[test]
fn a_capture_over_the_budget_says_how_to_see_more() {
    let mut capture = Vec::new();
    busy(&mut capture, 300_000, Load::Switches).unwrap();
    let browser = &mut open(&capture);
    assert!(browser.text("#detail").contains("--from 100.0"));
    assert!(tip(browser, 1, 0.5).contains("L1D_CACHE_REFILL"));
}
