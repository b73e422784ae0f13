// SPDX-License-Identifier: GPL-2.0-only OR MIT

//! perf's syntax around event names: commas, braces, `pmu/…/`, `rNN` and modifiers.
//!
//! The names and numbers themselves are the module's to parse.

use anyhow::{bail, ensure, Context, Result};
use gharial_capture::abi::Mode;

/// One event, as the user asked for it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Spec {
    /// Its name in the output.
    pub label: String,
    pub pmu: Option<String>,
    /// What to ask the module for.
    pub name: String,
    pub mode: Mode,
}

/// Parses the text of one `-e` into groups. An event outside braces is a group of its own.
pub fn parse(text: &str) -> Result<Vec<Vec<Spec>>> {
    let plain = |c: char| c.is_ascii_graphic() || c.is_ascii_whitespace();
    ensure!(
        text.chars().all(plain),
        "{text:?} has characters that no event has"
    );
    let parts = split(text)?;
    ensure!(
        !parts.is_empty(),
        "-e needs an event; `gharial list` shows them"
    );
    parts.into_iter().map(group).collect()
}

/// Splits at the commas that are outside braces and slashes.
fn split(text: &str) -> Result<Vec<&str>> {
    let (mut braces, mut in_slashes) = (0, false);
    let (mut parts, mut start) = (Vec::new(), 0);
    for (at, c) in text.char_indices() {
        match c {
            '{' => braces += 1,
            '}' => braces -= 1,
            '/' => in_slashes = !in_slashes,
            ',' | '\n' if braces == 0 && !in_slashes => {
                parts.push(text[start..at].trim());
                start = at + 1;
            }
            _ => {}
        }
        ensure!(
            matches!(braces, 0 | 1),
            "the braces in {text:?} do not pair up, or are nested"
        );
    }
    ensure!(braces == 0, "{text:?} lacks a closing brace");
    ensure!(
        !in_slashes,
        "{text:?} lacks a closing slash, as in pmu/event/"
    );
    parts.push(text[start..].trim());
    parts.retain(|part| !part.is_empty());
    Ok(parts)
}

fn group(text: &str) -> Result<Vec<Spec>> {
    let Some((members, rest)) = text.strip_prefix('{').and_then(|text| text.split_once('}')) else {
        return Ok(vec![event(text)?]);
    };
    // In a group, perf's S asks for what every sample here has: the counts of all members.
    let mode = mode(&rest.trim().trim_start_matches(':').replace('S', ""))?;
    let mut specs = split(members)?
        .into_iter()
        .map(event)
        .collect::<Result<Vec<_>>>()?;
    ensure!(!specs.is_empty(), "{text:?} is an empty group");
    for spec in specs.iter_mut().filter(|_| mode != Mode::All) {
        if spec.mode == Mode::All {
            spec.label += suffix(mode);
        } else {
            ensure!(
                spec.mode == mode,
                "{} and its group ask for different modes",
                spec.label
            );
        }
        spec.mode = mode;
    }
    Ok(specs)
}

fn event(text: &str) -> Result<Spec> {
    let mut label: String = text.split_whitespace().collect();
    let (pmu, name, modifiers) = match text.split('/').collect::<Vec<_>>()[..] {
        [pmu, terms, modifiers] => {
            let mut name = None;
            for term in terms.split(',') {
                let (key, value) = term.split_once('=').unwrap_or(("event", term));
                match key.trim().to_lowercase().as_str() {
                    "name" => label = value.split_whitespace().collect(),
                    "event" | "config" if name.is_none() => name = Some(value),
                    _ => bail!("{text:?} takes one event and perhaps name=, but has {term:?}"),
                }
            }
            let modifiers = modifiers.trim().trim_start_matches(':');
            (Some(pmu.trim().into()), name.unwrap_or(""), modifiers)
        }
        [plain] => {
            let (name, modifiers) = plain.split_once(':').unwrap_or((plain, ""));
            (None, name, modifiers)
        }
        _ => bail!("{text:?} lacks a comma between its events"),
    };
    let name = name.trim();
    ensure!(
        !name.is_empty() && !label.is_empty(),
        "{text:?} names no event"
    );
    let raw = name
        .strip_prefix(['r', 'R'])
        .map(|hex| hex.trim_start_matches("0x"));
    let raw = raw.filter(|hex| !hex.is_empty() && hex.chars().all(|c| c.is_ascii_hexdigit()));
    Ok(Spec {
        label,
        pmu,
        name: raw.map_or(name.into(), |hex| format!("0x{hex}")),
        mode: mode(modifiers).with_context(|| format!("in {text:?}"))?,
    })
}

fn mode(modifiers: &str) -> Result<Mode> {
    Ok(match modifiers.trim().to_lowercase().as_str() {
        "" | "uk" | "ku" => Mode::All,
        "u" => Mode::User,
        "k" => Mode::Kernel,
        _ => bail!("the modifiers are :u (user) and :k (kernel), not {modifiers:?}"),
    })
}

/// The modifier that asks for a mode.
pub fn suffix(mode: Mode) -> &'static str {
    match mode {
        Mode::All => "",
        Mode::User => ":u",
        Mode::Kernel => ":k",
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Text, then the label, PMU, name and mode that it means.
    const SPELLINGS: [(&str, &str, Option<&str>, &str, Mode); 9] = [
        ("cycles", "cycles", None, "cycles", Mode::All),
        ("cycles : U", "cycles:U", None, "cycles", Mode::User),
        ("r11:k", "r11:k", None, "0x11", Mode::Kernel),
        ("R100c2", "R100c2", None, "0x100c2", Mode::All),
        (
            "REMOTE_ACCESS:uk",
            "REMOTE_ACCESS:uk",
            None,
            "REMOTE_ACCESS",
            Mode::All,
        ),
        (
            "L1-dcache-load-misses",
            "L1-dcache-load-misses",
            None,
            "L1-dcache-load-misses",
            Mode::All,
        ),
        (
            "Krait/rc0/u",
            "Krait/rc0/u",
            Some("Krait"),
            "0xc0",
            Mode::User,
        ),
        ("a/ b /:k", "a/b/:k", Some("a"), "b", Mode::Kernel),
        (
            "cpu/event=0x8,name=work/",
            "work",
            Some("cpu"),
            "0x8",
            Mode::All,
        ),
    ];

    #[test]
    fn any_mix_of_spellings_and_groups_parses() {
        let mut random = fastrand::Rng::with_seed(2);
        for _ in 0..500 {
            let (mut texts, mut wanted) = (Vec::new(), Vec::new());
            for _ in 0..random.usize(1..5) {
                let members = Vec::from_iter(
                    (0..random.usize(1..4)).map(|_| random.choice(SPELLINGS).unwrap()),
                );
                let text = Vec::from_iter(members.iter().map(|member| member.0)).join(" , ");
                texts.push(match members.len() {
                    1 => text,
                    _ => format!("{{ {text}}}"),
                });
                wanted.push(Vec::from_iter(members.iter().map(
                    |&(_, label, pmu, name, mode)| Spec {
                        label: label.into(),
                        pmu: pmu.map(String::from),
                        name: name.into(),
                        mode,
                    },
                )));
            }
            let comma = random.choice([",", ", ", "\r\n"]).unwrap();
            assert_eq!(parse(&(texts.join(comma) + comma)).unwrap(), wanted);
        }
    }

    #[test]
    fn a_group_passes_its_mode_on() {
        let specs = parse("{a,b:u}:uS").unwrap().remove(0);
        let got = Vec::from_iter(specs.iter().map(|spec| (spec.label.as_str(), spec.mode)));
        assert_eq!(got, [("a:u", Mode::User), ("b:u", Mode::User)]);
    }

    #[test]
    fn refuses_what_it_cannot_honour() {
        let texts = [
            "", " , ", "{}", "{a", "a}", "{{a}}", "a/b", "a//", "a:p", ":u", "{a:k}:u",
        ];
        for text in texts
            .iter()
            .chain(&["a/b,c/", "a/b,period=9/", "a/b/c/d/", "a\x1b[0m"])
        {
            assert!(parse(text).is_err(), "{text:?}");
        }
    }

    #[test]
    fn junk_never_panics() {
        let mut random = fastrand::Rng::with_seed(3);
        let pieces = [
            "{", "}", "/", ",", ":", "=", "r", "u", "1", " ", "name", "é", "\n",
        ];
        for _ in 0..20_000 {
            let text: String = (0..random.usize(..10))
                .map(|_| random.choice(pieces).unwrap())
                .collect();
            for spec in parse(&text).into_iter().flatten().flatten() {
                assert!(!spec.name.is_empty() && !spec.label.is_empty(), "{text:?}");
            }
        }
    }
}
