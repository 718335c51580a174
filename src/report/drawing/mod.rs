//! A picture of rectangles and lines of text, which can be written as SVG and as PNG.

mod png;
mod svg;

/// Red, green and blue, as in `0x0072b2`.
#[derive(Clone, Copy)]
pub struct Colour(pub u32);

pub const ACCENT: Colour = Colour(0x0a5c99);
const QUIET: Colour = Colour(0x555555);

pub struct Drawing {
    pub width: f64,
    pub height: f64,
    pub background: Colour,
    pub text_colour: Colour,
    pub shapes: Vec<Shape>,
}

pub enum Shape {
    Rectangle(Rectangle),
    Text(Text),
}

pub struct Rectangle {
    pub x: f64,
    pub y: f64,
    pub width: f64,
    pub height: f64,
    pub colour: Colour,
}

pub struct Text {
    pub x: f64,
    pub baseline: f64,
    pub size: f64,
    pub style: TextStyle,
    pub content: String,
}

#[derive(Clone, Copy, PartialEq)]
pub enum TextStyle {
    Plain,
    /// Bold in SVG. The bundled font has one weight.
    Title,
    /// Ends at `x`.
    RightAligned,
    Quiet,
    Accent,
}
