//! What PCRE2 takes and PCRE 1 refuses. The regex is known to compile under PCRE2, so only those differences are read.

const LONGEST_NAME: usize = 32;

type Refusal = &'static str;

/// How many bytes something matches.
#[derive(Clone, Copy, PartialEq)]
enum Length {
    Fixed(u64),
    Varies,
}

impl Length {
    fn plus(self, other: Length) -> Length {
        match (self, other) {
            (Length::Fixed(a), Length::Fixed(b)) => Length::Fixed(a.saturating_add(b)),
            _ => Length::Varies,
        }
    }

    fn times(self, count: Option<u64>) -> Length {
        match (self, count) {
            (Length::Fixed(length), Some(count)) => Length::Fixed(length.saturating_mul(count)),
            _ => Length::Varies,
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Sort {
    Plain,
    Lookahead,
    Lookbehind,
}

struct Group {
    sort: Sort,
    /// Of its earlier branches, if it has any.
    earlier: Option<Length>,
    /// Of its current branch, without the last item, which a repeat may follow.
    before_last: Length,
    last: Length,
}

impl Group {
    fn new(sort: Sort) -> Group {
        Group { sort, earlier: None, before_last: Length::Fixed(0), last: Length::Fixed(0) }
    }

    fn push(&mut self, item: Length) {
        (self.before_last, self.last) = (self.before_last.plus(self.last), item);
    }

    /// Returns the length of the group so far.
    fn end_branch(&mut self) -> Result<Length, Refusal> {
        let branch = self.before_last.plus(self.last);
        if self.sort == Sort::Lookbehind && branch == Length::Varies {
            return Err("a lookbehind is not of a fixed length");
        }
        let length = if self.earlier.is_none_or(|earlier| earlier == branch) { branch } else { Length::Varies };
        *self = Group { earlier: Some(length), ..Group::new(self.sort) };
        Ok(if self.sort == Sort::Plain { length } else { Length::Fixed(0) })
    }
}

pub fn refusal(pattern: &str) -> Option<Refusal> {
    read(pattern).err()
}

fn read(mut rest: &str) -> Result<(), Refusal> {
    let (mut outer, mut group) = (Vec::new(), Group::new(Sort::Plain));
    while let Some(c) = take_char(&mut rest) {
        match c {
            '\\' => group.push(escape(&mut rest)?),
            '[' => group.push(class(&mut rest)?),
            '(' if rest.starts_with("?#") => _ = take_until(&mut rest, ")"),
            '(' if rest.starts_with('*') => verb(take_until(&mut rest, ")"))?,
            '(' => outer.push(std::mem::replace(&mut group, Group::new(opening(&mut rest)?))),
            ')' => {
                let length = group.end_branch()?;
                group = outer.pop().unwrap_or(Group::new(Sort::Plain));
                group.push(length);
            }
            '|' => _ = group.end_branch()?,
            '^' | '$' => group.push(Length::Fixed(0)),
            '*' | '+' | '?' => group.last = Length::Varies,
            '{' if let Some(count) = repeat_count(&mut rest) => group.last = group.last.times(count),
            _ => group.push(Length::Fixed(c.len_utf8() as u64)),
        }
    }
    Ok(())
}

fn take_char(rest: &mut &str) -> Option<char> {
    let c = rest.chars().next()?;
    *rest = &rest[c.len_utf8()..];
    Some(c)
}

fn take(rest: &mut &str, prefix: &str) -> bool {
    rest.strip_prefix(prefix).map(|after| *rest = after).is_some()
}

/// Also takes `end`.
fn take_until<'a>(rest: &mut &'a str, end: &str) -> &'a str {
    let (taken, after) = rest.split_once(end).unwrap_or((rest, ""));
    *rest = after;
    taken
}

/// After `{`. The inner `None` is a range.
fn repeat_count(rest: &mut &str) -> Option<Option<u64>> {
    let (counts, after) = rest.split_once('}')?;
    let (least, most) = counts.split_once(',').unwrap_or((counts, counts));
    let is_digits = |text: &str| text.bytes().all(|byte| byte.is_ascii_digit());
    let count: u64 = least.parse().ok().filter(|_| is_digits(least) && is_digits(most))?;
    // A sign after it only says how greedy it is.
    *rest = after.strip_prefix(['?', '+']).unwrap_or(after);
    Some((least == most).then_some(count))
}

/// `*NAME` or `*NAME:ARGUMENT`.
fn verb(text: &str) -> Result<(), Refusal> {
    let (name, argument) = text[1..].split_once(':').unwrap_or((&text[1..], ""));
    match name {
        "" | "MARK" | "PRUNE" | "SKIP" | "THEN" => Ok(()),
        "ACCEPT" | "COMMIT" | "F" | "FAIL" if argument.is_empty() => Ok(()),
        _ => Err("it has no such (*verb)"),
    }
}

/// After `(`.
fn opening(rest: &mut &str) -> Result<Sort, Refusal> {
    if !take(rest, "?") || take(rest, ">") || take(rest, "|") {
        return Ok(Sort::Plain);
    }
    if take(rest, "=") || take(rest, "!") {
        return Ok(Sort::Lookahead);
    }
    if take(rest, "<=") || take(rest, "<!") {
        return Ok(Sort::Lookbehind);
    }
    if rest.starts_with(['*', '[']) || rest.starts_with("<*") || rest.starts_with("(VERSION") {
        return Err("it has no such group");
    }
    if let Some((_, close)) = [("<", ">"), ("P<", ">"), ("'", "'")].into_iter().find(|(open, _)| take(rest, open)) {
        let is_short = take_until(rest, close).len() <= LONGEST_NAME;
        return if is_short { Ok(Sort::Plain) } else { Err("a group's name is longer than 32 characters") };
    }
    // A condition is read as a group of its own.
    if rest.starts_with('(') {
        return Ok(Sort::Plain);
    }
    let (word, after) = rest.split_at(rest.find([':', ')']).unwrap_or(rest.len()));
    *rest = after.strip_prefix(':').unwrap_or(after);
    match word.strip_prefix('C') {
        Some(callout) if !callout.bytes().all(|byte| byte.is_ascii_digit()) => Err("a callout takes only a number"),
        None if !word.starts_with(['&', 'P']) && word.contains(['^', 'n', 'a', 'r']) => Err("it has no such flag"),
        _ => Ok(Sort::Plain),
    }
}

/// After a backslash.
fn escape(rest: &mut &str) -> Result<Length, Refusal> {
    Ok(match take_char(rest).unwrap_or_default() {
        'Q' => Length::Fixed(take_until(rest, r"\E").len() as u64),
        'A' | 'b' | 'B' | 'E' | 'G' | 'K' | 'z' | 'Z' => Length::Fixed(0),
        'g' if rest.starts_with("{+") || rest.starts_with('+') => {
            return Err("it has no references that count forward");
        }
        '1'..='9' | 'g' | 'k' | 'R' | 'X' => Length::Varies,
        'p' | 'P' if take(rest, "{") => property(take_until(rest, "}").trim_start_matches('^'))?,
        'x' | 'o' if take(rest, "{") => {
            take_until(rest, "}");
            Length::Fixed(1)
        }
        'x' => {
            *rest = &rest[rest.bytes().take(2).take_while(u8::is_ascii_hexdigit).count()..];
            Length::Fixed(1)
        }
        'c' | 'p' | 'P' => {
            take_char(rest);
            Length::Fixed(1)
        }
        _ => Length::Fixed(1),
    })
}

/// PCRE 1 has categories and scripts, spelled exactly. Of the names that only PCRE2 has, these are the usual ones.
fn property(name: &str) -> Result<Length, Refusal> {
    const BOOLEAN: [&str; 10] =
        ["Alphabetic", "Alpha", "ASCII", "Emoji", "Hex", "Lower", "Lowercase", "Upper", "Uppercase", "White_Space"];
    let is_exact = name.starts_with(|c: char| c.is_ascii_uppercase())
        && !name.contains([':', '=', ' ', '-'])
        && !name.chars().nth(1).is_some_and(|c| c.is_ascii_uppercase());
    if is_exact && !BOOLEAN.contains(&name) { Ok(Length::Fixed(1)) } else { Err("it has no such Unicode property") }
}

/// After `[`.
fn class(rest: &mut &str) -> Result<Length, Refusal> {
    take(rest, "^");
    take(rest, "]");
    loop {
        match take_char(rest) {
            None | Some(']') => return Ok(Length::Fixed(1)),
            Some('\\') => _ = escape(rest)?,
            Some('[') if rest.starts_with(':') && rest.contains(":]") => _ = take_until(rest, ":]"),
            Some(_) => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_pcre2_added_is_refused() {
        for pattern in ["/(*pla:a)a", "/(?^)a", "/(?n:a)", "/(?*a)", "/(?<=ab?)c", "/(?<=a(b|cd))", r"/(a)(?<=\1)"] {
            assert!(refusal(pattern).is_some(), "{pattern}");
        }
        for pattern in ["/(?i)a(?=b*)", "/(?<=a|bc)d", "/(?<!a{2}[bc])", r"/\(*pla:[(*x:]", "/(?<name>a)(*PRUNE)"] {
            assert_eq!(refusal(pattern), None, "{pattern}");
        }
    }
}
