//! The usual reasons why a text is not YAML, which a parser's own message does not name.

use super::split::Piece;

/// `message`, and the first line of `piece` that looks like its cause.
pub fn with_hint(message: &str, piece: Piece) -> String {
    let mut lines = piece.text.lines().zip(piece.origin.line..);
    match lines.find_map(|(line, number)| Some((suspect(line.trim_ascii_start())?, number))) {
        Some((hint, number)) => format!("{message}; line {number} {hint}"),
        None => message.to_owned(),
    }
}

fn suspect(line: &str) -> Option<&'static str> {
    Some(match line {
        _ if line.starts_with('#') => return None,
        _ if line.starts_with("```") => "is a Markdown fence, so remove it",
        _ if line.starts_with("//") || line.starts_with("/*") => "is a comment of a kind that JSON and YAML lack",
        _ if line.starts_with("<<<<<<<") => "marks a merge conflict",
        _ if line.starts_with('\u{a0}') || line.contains(":\u{a0}") || line.starts_with("-\u{a0}") => {
            "has a no-break space where a plain one belongs"
        }
        _ if line.starts_with("{{") || line.contains(" {{") => "looks like a template, so render it first",
        _ => return None,
    })
}
