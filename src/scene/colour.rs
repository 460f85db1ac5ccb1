//! Colours, and their names.

use crate::error::{Error, Result};

/// An sRGB colour with an opacity.
#[doc(alias = "Color")]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Colour([u8; 4]);

macro_rules! named_colours {
    ($($constant:ident $name:literal $red:literal $green:literal $blue:literal,)*) => {
        impl Colour {
            $(
                #[doc = concat!("The colour named `", $name, "`.")]
                pub const $constant: Self = Self::rgb($red, $green, $blue);
            )*
        }
        const NAMED: &[(&str, Colour)] = &[$(($name, Colour::$constant)),*];
    };
}

named_colours! {
    BLACK "black" 30 32 36,
    BLUE "blue" 52 120 226,
    BROWN "brown" 140 96 60,
    CYAN "cyan" 60 205 225,
    GREEN "green" 66 176 96,
    GREY "grey" 150 156 164,
    MAGENTA "magenta" 216 76 190,
    ORANGE "orange" 245 140 40,
    PINK "pink" 245 150 180,
    PURPLE "purple" 140 96 214,
    RED "red" 224 62 54,
    SILVER "silver" 196 203 212,
    WHITE "white" 245 246 248,
    YELLOW "yellow" 248 208 56,
}

impl Colour {
    /// An opaque colour.
    pub const fn rgb(red: u8, green: u8, blue: u8) -> Self {
        Self([red, green, blue, u8::MAX])
    }

    /// This colour with an opacity from 0, unseen, to 1. NaN counts as 0.
    #[must_use]
    pub const fn with_opacity(mut self, opacity: f64) -> Self {
        self.0[3] = (opacity * 255.0 + 0.5) as u8;
        self
    }

    /// Red, green, blue and opacity.
    pub const fn to_rgba(self) -> [u8; 4] {
        self.0
    }

    /// The colour that a name stands for: `red`, `#e03e36`, `#e03e3680`, or a material whose name
    /// has a colour as a word, such as `Simple/Red` or `Hull/DarkBlue_2`.
    ///
    /// The words `dark`, `light` and `transparent` change the colour as they say.
    pub fn named(name: &str) -> Result<Self> {
        Self::from_hex(name.trim()).or_else(|| Self::from_words(&words(name))).ok_or_else(|| {
            let last_part = name.rsplit('/').next().unwrap_or(name);
            let known = NAMED.iter().map(|(name, _)| *name).chain(["#rrggbb"]);
            Error::unknown(format!("`{name}` names no colour"), last_part, "the colours are", known)
        })
    }

    fn from_hex(name: &str) -> Option<Self> {
        let digits = name.strip_prefix('#').filter(|rest| !rest.starts_with('+'))?;
        let number = u32::from_str_radix(digits, 16).ok()?;
        match digits.len() {
            6 => Some(Self((number << 8 | 0xff).to_be_bytes())),
            8 => Some(Self(number.to_be_bytes())),
            _ => None,
        }
    }

    fn from_words(words: &[String]) -> Option<Self> {
        let find = |word: &String| {
            let word = match word.as_str() {
                "gray" => "grey",
                "steel" | "metal" => "silver",
                word => word,
            };
            NAMED.iter().find(|(name, _)| *name == word).map(|(_, colour)| *colour)
        };
        let plain = words.iter().rev().find_map(find)?;
        Some(words.iter().fold(plain, |colour, word| match word.as_str() {
            "dark" => colour.towards(0),
            "light" => colour.towards(255),
            "transparent" => colour.with_opacity(0.5),
            _ => colour,
        }))
    }

    fn towards(mut self, level: u16) -> Self {
        for channel in &mut self.0[..3] {
            *channel = ((3 * u16::from(*channel) + 2 * level) / 5) as u8;
        }
        self
    }
}

/// Splits at whatever is no letter and where a capital follows a small letter.
fn words(name: &str) -> Vec<String> {
    let mut words = vec![String::new()];
    let mut previous = ' ';
    for letter in name.chars() {
        if !letter.is_alphabetic() || (letter.is_uppercase() && previous.is_lowercase()) {
            words.push(String::new());
        }
        if let Some(word) = words.last_mut().filter(|_| letter.is_alphabetic()) {
            word.push(letter.to_ascii_lowercase());
        }
        previous = letter;
    }
    words
}
