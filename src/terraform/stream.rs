//! Walks a JSON document of any size through a small window.
//!
//! `serde_json` reads a slice several times faster than a stream. So the outer objects and arrays
//! are opened here, and each value within them is handed to it as a slice.

use std::io::Read;

use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::error::Category;

const WINDOW: usize = 1 << 18;
/// As in `serde_json`.
const DEPTH_LIMIT: usize = 128;

/// What is wrong, and where. It never has the parser's own words, which may quote a value.
pub struct Malformed {
    pub category: Category,
    pub place: Place,
}

/// A line from 1, and how many bytes of it have been read.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Place {
    pub line: usize,
    pub column: usize,
}

impl Place {
    const START: Self = Self { line: 1, column: 0 };

    fn of(error: &serde_json::Error) -> Self {
        Self { line: error.line(), column: error.column() }
    }

    fn after(self, text: &[u8]) -> Self {
        match memchr::memrchr(b'\n', text) {
            None => Self { column: self.column + text.len(), ..self },
            Some(last) => Self {
                line: self.line + memchr::memchr_iter(b'\n', text).count(),
                column: text.len() - last - 1,
            },
        }
    }
}

pub struct Stream<'a> {
    source: &'a mut dyn Read,
    window: Vec<u8>,
    /// How much of the window has been consumed.
    used: usize,
    /// Where the window begins.
    origin: Place,
    depth: usize,
}

impl<'a> Stream<'a> {
    pub fn new(source: &'a mut dyn Read) -> Self {
        Self { source, window: Vec::new(), used: 0, origin: Place::START, depth: 0 }
    }

    pub fn place(&self) -> Place {
        self.origin.after(self.window.get(..self.used).unwrap_or_default())
    }

    /// What is at hand of the text from the next token on. It is empty only at the end.
    pub fn peek(&mut self) -> Result<&[u8], Malformed> {
        loop {
            self.used = self.window.len() - self.rest().trim_ascii_start().len();
            if !self.rest().is_empty() || !self.fill()? {
                return Ok(self.rest());
            }
        }
    }

    /// Parses the next value whole.
    pub fn value<T: DeserializeOwned>(&mut self) -> Result<T, Malformed> {
        loop {
            let rest = self.peek()?;
            let available = rest.len();
            let mut values = serde_json::Deserializer::from_slice(rest).into_iter();
            let parsed = values.next();
            let length = values.byte_offset();
            // The window may have cut the value short. A number cut short can look whole, or wrong.
            let may_go_on = match &parsed {
                Some(Err(error)) => error.is_eof() || Place::of(error) == Place::START.after(rest),
                _ => length == available,
            };
            if may_go_on && self.fill()? {
                continue;
            }
            let value = parsed.ok_or_else(|| self.malformed(Category::Eof))?;
            let value = value.map_err(|error| self.locate(&error))?;
            self.used += length;
            return Ok(value);
        }
    }

    pub fn skip(&mut self) -> Result<(), Malformed> {
        self.value::<IgnoredAny>().map(drop)
    }

    /// Calls back with each member's name, to consume its value. `false` if it is null.
    pub fn object(
        &mut self,
        mut member: impl FnMut(&mut Self, &str) -> Result<(), Malformed>,
    ) -> Result<bool, Malformed> {
        self.sequence(*b"{}", &mut |stream| {
            if stream.peek()?.first() != Some(&b'"') {
                return Err(stream.unexpected());
            }
            let name: String = stream.value()?;
            stream.expect(b':')?;
            member(stream, &name)
        })
    }

    /// Calls back to consume each item. `false` if it is null.
    pub fn array(
        &mut self,
        mut item: impl FnMut(&mut Self) -> Result<(), Malformed>,
    ) -> Result<bool, Malformed> {
        self.sequence(*b"[]", &mut item)
    }

    pub fn malformed(&self, category: Category) -> Malformed {
        Malformed { category, place: self.place() }
    }

    fn sequence(
        &mut self,
        [open, close]: [u8; 2],
        each: &mut dyn FnMut(&mut Self) -> Result<(), Malformed>,
    ) -> Result<bool, Malformed> {
        if !self.take(open)? {
            return self.value::<()>().map(|()| false);
        }
        if self.depth == DEPTH_LIMIT {
            return Err(self.malformed(Category::Syntax));
        }
        self.depth += 1;
        if !self.take(close)? {
            each(self)?;
            while self.take(b',')? {
                each(self)?;
            }
            self.expect(close)?;
        }
        self.depth -= 1;
        Ok(true)
    }

    fn take(&mut self, token: u8) -> Result<bool, Malformed> {
        let is_next = self.peek()?.first() == Some(&token);
        self.used += usize::from(is_next);
        Ok(is_next)
    }

    fn expect(&mut self, token: u8) -> Result<(), Malformed> {
        if self.take(token)? { Ok(()) } else { Err(self.unexpected()) }
    }

    fn unexpected(&self) -> Malformed {
        self.malformed(if self.rest().is_empty() { Category::Eof } else { Category::Syntax })
    }

    /// Turns a place within the current value into one within the document.
    fn locate(&self, error: &serde_json::Error) -> Malformed {
        let start = self.place();
        let place = match error.line() {
            0 | 1 => Place { column: start.column + error.column(), ..start },
            line => Place { line: start.line + line - 1, column: error.column() },
        };
        Malformed { category: error.classify(), place }
    }

    fn rest(&self) -> &[u8] {
        self.window.get(self.used..).unwrap_or_default()
    }

    /// Reads on, at least doubling what is unconsumed, so that a large value is parsed only a few
    /// times. `false` at the end of the source.
    fn fill(&mut self) -> Result<bool, Malformed> {
        self.origin = self.place();
        self.window.drain(..self.used);
        self.used = 0;
        let wanted = self.window.len().max(WINDOW) as u64;
        let read = (&mut self.source).take(wanted).read_to_end(&mut self.window);
        read.map(|count| count > 0).map_err(|_| self.malformed(Category::Io))
    }
}
