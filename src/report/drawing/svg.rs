//! A drawing as SVG, in the reader's own fonts.

use std::fmt;

use super::{ACCENT, Colour, Drawing, QUIET, Rectangle, Shape, Text, TextStyle};
use crate::text::escape;

const FONTS: &str =
    "'Noto Sans CJK KR','Noto Sans KR','Apple SD Gothic Neo','Malgun Gothic',system-ui,sans-serif";

impl fmt::Display for Colour {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "#{:06x}", self.0)
    }
}

impl Drawing {
    /// A page's dark theme recolours the classes `paper` and `quiet`.
    pub fn svg(&self, title: &str) -> String {
        let Self {
            width,
            height,
            background,
            text_colour,
            ..
        } = self;
        let title = escape::markup(title);
        let shapes = String::from_iter(self.shapes.iter().map(|shape| match shape {
            Shape::Rectangle(rectangle) => rectangle_element(rectangle),
            Shape::Text(text) => text_element(text),
        }));
        format!(
            "<svg xmlns=\"http://www.w3.org/2000/svg\" viewBox=\"0 0 {width} {height}\" width=\"{width}\" height=\"{height}\" role=\"img\" \
             font-family=\"{FONTS}\" fill=\"{text_colour}\">\n<title>{title}</title>\n\
             <rect class=\"paper\" width=\"{width}\" height=\"{height}\" fill=\"{background}\"/>\n{shapes}</svg>\n"
        )
    }
}

fn rectangle_element(rectangle: &Rectangle) -> String {
    format!(
        "<rect x=\"{:.1}\" y=\"{:.1}\" width=\"{:.1}\" height=\"{}\" fill=\"{}\"/>\n",
        rectangle.x, rectangle.y, rectangle.width, rectangle.height, rectangle.colour
    )
}

fn text_element(text: &Text) -> String {
    let attributes = match text.style {
        TextStyle::Plain => String::new(),
        TextStyle::Title => " font-weight=\"600\"".to_owned(),
        TextStyle::RightAligned => " text-anchor=\"end\"".to_owned(),
        TextStyle::Quiet => format!(" class=\"quiet\" fill=\"{QUIET}\""),
        TextStyle::Accent => format!(" fill=\"{ACCENT}\""),
    };
    format!(
        "<text x=\"{:.1}\" y=\"{:.1}\" font-size=\"{}\"{attributes}>{}</text>\n",
        text.x,
        text.baseline,
        text.size,
        escape::markup(&text.content)
    )
}
