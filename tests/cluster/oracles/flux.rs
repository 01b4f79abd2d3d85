//! `check` substitutes variables as `flux envsubst` does, and refuses what that refuses.

use std::process::Command;

use fastrand::Rng;
use serde_json::{Value, json};

use crate::harness::process::run;
use crate::harness::{BINARY, tools};

const VALUES: [(&str, &str); 4] = [("HOST", "a.Example.com"), ("PATH_", "/a/b/a"), ("EMPTY", ""), ("TWO", "2")];
const SIGNS: &str = ":= :- :? :+ = - + ? : / // /# /% # ## % %% ^ ^^ , ,, ^,";
const PIECES: &str = r"a a. . / * *. .* ? [a-z] [^.] [ ] - \ \/ \\ $ $$ { } : 0 1 -1 20 com #";

fn pick(rng: &mut Rng, list: &'static str) -> &'static str {
    rng.choice(list.split(' ').collect::<Vec<_>>()).unwrap()
}

fn expression(rng: &mut Rng, depth: usize) -> String {
    let (name, sign) = (rng.choice(VALUES).unwrap().0, if rng.u8(..10) == 0 { "" } else { pick(rng, SIGNS) });
    let argument = |rng: &mut Rng| match rng.u8(..10) {
        0 => String::new(),
        1 if depth < 2 => expression(rng, depth + 1),
        2 if depth < 2 => pick(rng, PIECES).to_owned() + &expression(rng, depth + 1),
        3..6 => [pick(rng, PIECES), pick(rng, PIECES)].concat(),
        _ => pick(rng, PIECES).to_owned(),
    };
    let arguments = match sign {
        _ if rng.u8(..12) == 0 => argument(rng),
        "" | "^" | "^^" | "," | ",," => String::new(),
        "/" | "//" | "/#" | "/%" => format!("{}/{}", argument(rng), argument(rng)),
        ":" => format!("{}{}", pick(rng, "0 2 20 ${TWO} a"), pick(rng, " :0 :3 :20 :-1 ::1 :")),
        _ => argument(rng),
    };
    format!("${{{}{name}{sign}{arguments}}}", if rng.u8(..30) == 0 { "#" } else { "" })
}

/// `None` where it is refused.
fn by_flux(text: &str) -> Option<String> {
    let finished = run(tools::command("flux").arg("envsubst").envs(VALUES), text);
    (finished.code == Some(0)).then(|| finished.stdout.trim_end_matches('\n').to_owned())
}

fn by_check(text: &str) -> Option<String> {
    let mut command = Command::new(BINARY);
    command.args(["check", "--print", "-"]).args(VALUES.map(|(name, value)| format!("--var={name}={value}")));
    let finished = run(&mut command, &json!({"text": text}).to_string());
    assert_eq!(finished.code == Some(2), finished.stderr.contains("Flux refuses"), "{finished:?}");
    let printed = || serde_saphyr::from_str::<Value>(&finished.stdout).unwrap()["text"].as_str().unwrap().to_owned();
    (finished.code == Some(0)).then(printed)
}

#[test]
fn each_drawn_expression_gives_the_same() {
    let number = |name, default| std::env::var(name).map_or(default, |text: String| text.parse().unwrap());
    let (mut rng, count) = (Rng::with_seed(number("FLUX_SEED", 1)), number("FLUX_TEXTS", 200));
    let (mut wrong, mut refused) = (String::new(), 0);
    for _ in 0..count {
        // The star makes it a text that keeps its quotes.
        let text = format!("*{}{}<", pick(&mut rng, "> > > $ $$ $$$"), expression(&mut rng, 0));
        let (theirs, ours) = (by_flux(&text), by_check(&text));
        refused += u64::from(theirs.is_none());
        if theirs != ours {
            wrong += &format!("{text}: Flux gives {theirs:?}, and check {ours:?}\n");
        }
    }
    assert!(wrong.is_empty(), "{wrong}");
    assert!((count / 20..count * 2 / 3).contains(&refused), "Flux refused {refused} of {count}");
}
