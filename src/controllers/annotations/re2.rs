//! Whether RE2, which Envoy and Go use, would take a regex. Only its syntax is read.
//!
//! Rust's own regex syntax is close, but differs on braces, `\Q`, flags and repeat counts.

const MAX_REPEAT: u64 = 1000;
const MAX_DEPTH: usize = 1000;
const POSIX_CLASSES: [&str; 14] = [
    "alnum", "alpha", "ascii", "blank", "cntrl", "digit", "graph", "lower", "print", "punct", "space", "upper", "word",
    "xdigit",
];

type Parsed<T> = Result<T, &'static str>;

/// What a repeat would apply to.
#[derive(Clone, Copy)]
enum Last {
    Nothing,
    /// With the greatest product of the repeat counts within it.
    Item(u64),
    Repeat,
}

pub fn syntax_error(pattern: &str) -> Option<&'static str> {
    Reader { rest: pattern }.read().err()
}

struct Reader<'a> {
    rest: &'a str,
}

impl Reader<'_> {
    fn next(&mut self) -> Option<char> {
        let mut chars = self.rest.chars();
        let next = chars.next();
        self.rest = chars.as_str();
        next
    }

    fn take(&mut self, prefix: &str) -> bool {
        self.rest.strip_prefix(prefix).map(|rest| self.rest = rest).is_some()
    }

    fn read(mut self) -> Parsed<()> {
        // For each open group, the greatest product of repeat counts so far.
        let (mut open, mut most, mut last) = (Vec::new(), 1, Last::Nothing);
        while let Some(c) = self.next() {
            last = match c {
                '(' if self.opens_group()? => {
                    open.push(std::mem::replace(&mut most, 1));
                    if open.len() > MAX_DEPTH {
                        return Err("it is nested too deeply");
                    }
                    Last::Nothing
                }
                '(' if matches!(last, Last::Nothing) => last,
                ')' => {
                    let inner = most;
                    most = most.max(open.pop().ok_or("a ) closes no group")?);
                    Last::Item(inner)
                }
                '|' => Last::Nothing,
                '*' | '+' | '?' => self.repeat(last, 1, &mut most)?,
                '{' if let Some(count) = self.repeat_count()? => self.repeat(last, count, &mut most)?,
                '[' => self.class().map(|()| Last::Item(1))?,
                '\\' if self.take("Q") => {
                    self.rest = self.rest.split_once("\\E").map_or("", |(_, rest)| rest);
                    Last::Item(1)
                }
                '\\' if ["A", "z", "b", "B", "C"].iter().any(|name| self.take(name)) => Last::Item(1),
                '\\' => self.escape().map(|_| Last::Item(1))?,
                _ => Last::Item(1),
            };
        }
        if open.is_empty() { Ok(()) } else { Err("a group is not closed") }
    }

    fn repeat(&mut self, last: Last, count: u64, most: &mut u64) -> Parsed<Last> {
        let inner = match last {
            Last::Item(inner) => inner,
            Last::Nothing => return Err("a repeat has nothing before it"),
            Last::Repeat => return Err("a repeat follows a repeat"),
        };
        if inner * count > MAX_REPEAT {
            return Err("it repeats more than 1000 times");
        }
        *most = (inner * count).max(*most);
        self.take("?");
        Ok(Last::Repeat)
    }

    /// After `{`. `None` where that is just a brace.
    fn repeat_count(&mut self) -> Parsed<Option<u64>> {
        let end = self.rest.find(|c: char| !c.is_ascii_digit() && c != ',').unwrap_or(self.rest.len());
        let (counts, Some(rest)) = (&self.rest[..end], self.rest[end..].strip_prefix('}')) else { return Ok(None) };
        let number = |text: &str| text.parse::<u32>().ok().filter(|_| text == "0" || !text.starts_with('0'));
        let (least, most) = match counts.split_once(',') {
            None => (number(counts), number(counts)),
            Some((least, "")) => (number(least), number(least)),
            Some((least, most)) => (number(least), number(most)),
        };
        let Some((least, most)) = least.zip(most) else { return Ok(None) };
        self.rest = rest;
        if least > most { Err("a repeat's least count is above its greatest") } else { Ok(Some(most.max(1).into())) }
    }

    /// After `(`. It may only set flags.
    fn opens_group(&mut self) -> Parsed<bool> {
        if !self.take("?") {
            return Ok(true);
        }
        if self.rest.starts_with(['=', '!']) || self.rest.starts_with("<=") || self.rest.starts_with("<!") {
            return Err("RE2 has no lookahead or lookbehind");
        }
        if self.take("P<") || self.take("<") {
            let (name, rest) = self.rest.split_once('>').ok_or("a group's name is not closed")?;
            self.rest = rest;
            let is_word = !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
            return if is_word { Ok(true) } else { Err("a group's name is not a word") };
        }
        let end = self.rest.find(|c| !"imsU-".contains(c)).unwrap_or(self.rest.len());
        let (flags, rest) = self.rest.split_at(end);
        self.rest = rest;
        match self.next() {
            Some(close @ (':' | ')')) if !flags.ends_with('-') && flags.matches('-').count() < 2 => Ok(close == ':'),
            _ => Err("RE2 has no such kind of group"),
        }
    }

    /// After `[`.
    fn class(&mut self) -> Parsed<()> {
        self.take("^");
        let mut is_first = true;
        while std::mem::take(&mut is_first) || !self.take("]") {
            if let Some((name, rest)) = self.rest.strip_prefix("[:").and_then(|rest| rest.split_once(":]")) {
                self.rest = rest;
                POSIX_CLASSES
                    .contains(&name.strip_prefix('^').unwrap_or(name))
                    .then_some(())
                    .ok_or("a class has an unknown name")?;
            } else if let Some(low) = self.member()?
                && !self.rest.starts_with("-]")
                && self.take("-")
                && self.member()?.is_none_or(|high| high < low)
            {
                return Err("a range in a class is out of order");
            }
        }
        Ok(())
    }

    fn member(&mut self) -> Parsed<Option<u32>> {
        match self.next().ok_or("a class is not closed")? {
            '\\' => self.escape(),
            plain => Ok(Some(plain.into())),
        }
    }

    /// After a backslash. `None` for a class of characters.
    fn escape(&mut self) -> Parsed<Option<u32>> {
        const UNKNOWN: &str = "RE2 has no such escape, and no backreferences";
        let is_octal = |c: char| c.is_digit(8);
        Ok(Some(match self.next().ok_or("it ends in a backslash")? {
            'd' | 'D' | 's' | 'S' | 'w' | 'W' => return Ok(None),
            'p' | 'P' if self.take("{") => {
                self.rest = self.rest.split_once('}').ok_or(UNKNOWN)?.1;
                return Ok(None);
            }
            'p' | 'P' => return self.next().filter(|c| "CLMNPSZ".contains(*c)).map(|_| None).ok_or(UNKNOWN),
            'x' => {
                let (digits, rest) = match self.rest.strip_prefix('{') {
                    Some(rest) => rest.split_once('}'),
                    None => self.rest.split_at_checked(2),
                }
                .ok_or(UNKNOWN)?;
                self.rest = rest;
                u32::from_str_radix(digits, 16)
                    .ok()
                    .filter(|code| *code <= 0x10_ffff && !digits.starts_with('+'))
                    .ok_or(UNKNOWN)?
            }
            first @ '0'..='7' if first == '0' || self.rest.starts_with(is_octal) => {
                let (digits, rest) = self.rest.split_at(self.rest.chars().take(2).take_while(|c| is_octal(*c)).count());
                self.rest = rest;
                [first]
                    .into_iter()
                    .chain(digits.chars())
                    .fold(0, |sum, digit| sum * 8 + u32::from(digit) - u32::from('0'))
            }
            other => match "afnrtv".find(other) {
                Some(at) => b"\x07\x0c\n\r\t\x0b"[at].into(),
                None if other.is_ascii() && !other.is_ascii_alphanumeric() => other.into(),
                None => return Err(UNKNOWN),
            },
        }))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_re2_takes_passes() {
        for pattern in
            r"/a{id} /a{,2} (?i)/a*?b (?P<n>a)(?<m>b) \Q(\E []a-] [[:alpha:]\d-z] \x{1F600}\pL\_ (a{10}){100} a|"
                .split(' ')
        {
            assert_eq!(syntax_error(pattern), None, "{pattern}");
        }
    }

    #[test]
    fn what_it_refuses_is_named() {
        for pattern in
            r"*.png a** a++ (?!a) (?<=a) (a)\1 (?x)a (?>a) a{1001} (a{10}){101} a{2,1} [z-a] [a ( ) \Z \h a\ (|*)"
                .split(' ')
        {
            assert!(syntax_error(pattern).is_some(), "{pattern}");
        }
    }
}
