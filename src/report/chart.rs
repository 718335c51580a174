//! Horizontal bar charts, plain or stacked, as a drawing and as CSV.
//! Labels stand above their bars, so they never collide.

use anyhow::Result;
use serde::Deserialize;

use super::drawing::{ACCENT, Colour, Drawing, Rectangle, Shape, Text, TextStyle};
use super::numbers::share;
use crate::text::{escape, pattern, thousands, words};

/// Narrow enough to be read on a phone without zooming.
const WIDTH: f64 = 480.0;
const MARGIN: f64 = 14.0;
const INNER: f64 = WIDTH - 2.0 * MARGIN;
const TEXT: f64 = 14.0;
/// Okabe and Ito's palette, whose colours stay distinct for colour-blind readers.
const COLOURS: [Colour; 6] = [
    Colour(0x0072b2),
    Colour(0xd55e00),
    Colour(0x009e73),
    Colour(0xf0c93a),
    Colour(0xcc79a7),
    Colour(0x56b4e9),
];
const GREY: Colour = Colour(0xb0b0b0);

#[derive(Deserialize)]
pub struct Chart {
    pub name: String,
    pub title: String,
    /// What `total` counts, with `{n}` for the number.
    unit: String,
    total: i64,
    /// The date, and whatever a reader of the picture alone must know.
    footer: String,
    /// Whether each bar is a part of `total`.
    has_shares: bool,
    label_heading: String,
    series: Vec<String>,
    /// For each series, whether it means "unknown", and so is drawn in grey.
    is_grey: Vec<bool>,
    bars: Vec<Bar>,
    when_empty: String,
}

#[derive(Deserialize)]
struct Bar {
    label: String,
    values: Vec<i64>,
}

/// A generous estimate, since the reader's font is not known.
fn width_of(text: &str, size: f64) -> f64 {
    let of_one = |character: char| match character {
        _ if words::is_unspaced(character) || matches!(character, 'W' | 'M' | 'm' | '%' | '@') => {
            1.0
        }
        ' ' | '.' | ',' | 'i' | 'l' | 'j' | '/' | '(' | ')' | 't' | 'f' | 'r' => 0.4,
        _ if character.is_uppercase() => 0.75,
        _ => 0.63,
    };
    text.chars().map(of_one).sum::<f64>() * size
}

fn fitted(text: &str, size: f64, room: f64) -> String {
    let text = escape::visible(text);
    let ends = text
        .char_indices()
        .map(|(at, _)| at)
        .take_while(|at| width_of(&text[..*at], size) <= room - size);
    if width_of(&text, size) <= room {
        text.clone()
    } else {
        format!("{}…", &text[..ends.last().unwrap_or_default()])
    }
}

fn wrapped(text: &str, size: f64) -> Vec<String> {
    let mut lines: Vec<String> = Vec::new();
    for word in text.split_whitespace() {
        match lines.last_mut() {
            Some(line) if width_of(&format!("{line} {word}"), size) <= INNER => {
                *line += &format!(" {word}")
            }
            _ => lines.push(fitted(word, size, INNER)),
        }
    }
    lines
}

#[derive(Default)]
struct Canvas {
    shapes: Vec<Shape>,
    y: f64,
}

impl Canvas {
    fn text(&mut self, x: f64, size: f64, style: TextStyle, text: &str) {
        self.shapes.push(Shape::Text(Text {
            x,
            baseline: self.y,
            size,
            style,
            content: text.to_owned(),
        }));
    }

    fn paragraph(&mut self, size: f64, style: TextStyle, text: &str) {
        for line in wrapped(text, size) {
            self.y += size * 1.4;
            self.text(MARGIN, size, style, &line);
        }
    }

    fn block(&mut self, x: f64, y: f64, width: f64, colour: Colour) {
        self.shapes.push(Shape::Rectangle(Rectangle {
            x,
            y,
            width,
            height: 12.0,
            colour,
        }));
    }
}

/// The preview image for a link to an article, in the proportions that Open Graph asks for.
pub fn card(heading: &str, title: &str, footer: &str) -> Drawing {
    let stripe = Rectangle {
        x: 0.0,
        y: 0.0,
        width: WIDTH,
        height: 6.0,
        colour: ACCENT,
    };
    let mut canvas = Canvas {
        shapes: vec![Shape::Rectangle(stripe)],
        y: 16.0,
    };
    canvas.paragraph(14.0, TextStyle::Accent, heading);
    canvas.y += 12.0;
    for line in wrapped(title, 25.0).iter().take(4) {
        canvas.y += 34.0;
        canvas.text(MARGIN, 25.0, TextStyle::Plain, line);
    }
    canvas.y = 214.0;
    canvas.paragraph(12.5, TextStyle::Quiet, footer);
    Drawing {
        width: WIDTH,
        height: 252.0,
        background: Colour(0xfdfdfb),
        text_colour: Colour(0x1c1f24),
        shapes: canvas.shapes,
    }
}

impl Chart {
    /// Refuses what cannot be drawn, and leaves out the bars that are empty.
    pub fn checked(mut self) -> Result<Self, &'static str> {
        if !pattern!(r"^[A-Za-z0-9_-]+$").is_match(&self.name) {
            return Err("a chart's name is letters, digits, `_` and `-`");
        }
        if self.bars.iter().any(|bar| {
            bar.values.len() != self.series.len()
                || bar.values.iter().any(|value| !(0..1 << 50).contains(value))
        }) {
            return Err("each bar needs one count for each series");
        }
        self.bars
            .retain(|bar| bar.values.iter().any(|value| *value > 0));
        self.bars
            .iter_mut()
            .for_each(|bar| bar.label = crate::text::shorten(&bar.label, 300));
        Ok(self)
    }

    pub fn svg(&self) -> String {
        self.drawing().svg(&self.title)
    }

    pub fn png(&self) -> Result<Vec<u8>> {
        self.drawing().png()
    }

    fn drawing(&self) -> Drawing {
        let mut canvas = Canvas {
            y: 6.0,
            ..Canvas::default()
        };
        canvas.paragraph(17.0, TextStyle::Title, &self.title);
        self.legend(&mut canvas);
        canvas.y += 4.0;
        let longest = self
            .bars
            .iter()
            .map(|bar| bar.values.iter().sum())
            .max()
            .unwrap_or(0_i64)
            .max(1) as f64;
        for bar in &self.bars {
            canvas.y += 24.0;
            let mut numbers = thousands(bar.values.iter().sum());
            if self.has_shares && self.total > 0 {
                numbers += &format!(
                    " ({})",
                    share(bar.values.iter().sum::<i64>() as f64, self.total as f64)
                );
            }
            canvas.text(
                MARGIN,
                TEXT,
                TextStyle::Plain,
                &fitted(
                    &bar.label,
                    TEXT,
                    INNER - width_of(&numbers, TEXT - 1.0) - 8.0,
                ),
            );
            canvas.text(
                WIDTH - MARGIN,
                TEXT - 1.0,
                TextStyle::RightAligned,
                &numbers,
            );
            let mut x = MARGIN;
            for (series, value) in bar
                .values
                .iter()
                .enumerate()
                .filter(|(_, value)| **value > 0)
            {
                let width = (INNER * *value as f64 / longest).max(1.0);
                canvas.block(x, canvas.y + 6.0, width, self.colour(series));
                x += width;
            }
            canvas.y += 16.0;
            if self.series.len() > 1 {
                canvas.y += 1.0;
                canvas.paragraph(12.5, TextStyle::Quiet, &self.parts_of(bar));
            }
        }
        canvas.y += 10.0;
        if self.bars.is_empty() {
            canvas.paragraph(TEXT, TextStyle::Plain, &self.when_empty);
        }
        canvas.paragraph(
            12.5,
            TextStyle::Quiet,
            &format!(
                "n = {} · {}",
                self.unit.replace("{n}", &thousands(self.total)),
                self.footer
            ),
        );
        Drawing {
            width: WIDTH,
            height: (canvas.y + MARGIN).ceil(),
            background: Colour(0xffffff),
            text_colour: Colour(0x1a1a1a),
            shapes: canvas.shapes,
        }
    }

    /// "Pass 50 · Fail 3", without the parts that are empty.
    fn parts_of(&self, bar: &Bar) -> String {
        let parts = self
            .series
            .iter()
            .zip(&bar.values)
            .filter(|(_, value)| **value > 0);
        Vec::from_iter(parts.map(|(name, value)| format!("{name}: {}", thousands(*value))))
            .join(" · ")
    }

    fn colour(&self, series: usize) -> Colour {
        if self.is_grey.get(series) == Some(&true) {
            GREY
        } else {
            COLOURS[series % COLOURS.len()]
        }
    }

    fn legend(&self, canvas: &mut Canvas) {
        let mut x = WIDTH;
        for (series, name) in self
            .series
            .iter()
            .enumerate()
            .filter(|_| self.series.len() > 1)
        {
            let name = fitted(name, 13.0, INNER - 17.0);
            let width = 17.0 + width_of(&name, 13.0);
            if x + width > WIDTH - MARGIN {
                x = MARGIN;
                canvas.y += 23.0;
            }
            canvas.block(x, canvas.y - 11.0, 12.0, self.colour(series));
            canvas.text(x + 17.0, 13.0, TextStyle::Quiet, &name);
            x += width + 12.0;
        }
    }

    pub fn csv(&self) -> Result<Vec<u8>> {
        let mut sheet = escape::csv_writer();
        sheet.write_record(
            [&self.label_heading]
                .into_iter()
                .chain(&self.series)
                .map(|heading| escape::spreadsheet(heading))
                .chain(["n".into()]),
        )?;
        for bar in &self.bars {
            let numbers = bar.values.iter().chain([&self.total]).map(i64::to_string);
            sheet.write_record([escape::spreadsheet(&bar.label)].into_iter().chain(numbers))?;
        }
        Ok(sheet.into_inner()?)
    }
}
