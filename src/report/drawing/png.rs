//! A drawing as PNG. Only the bundled font is used, so that Hangul shows and every machine writes the same bytes.

use std::sync::LazyLock;

use anyhow::{Context, Result};
use resvg::tiny_skia::{Pixmap, Transform};
use resvg::usvg::{FontdbResolver, Options, Resolvers, Tree, fontdb};

use super::Drawing;
use crate::store::embedded;

/// Pixels to a unit of the drawing.
const SCALE: f32 = 2.5;
const FONT_FILE: &str = "font/NotoSansKR-subset.otf";

static FONTS: LazyLock<FontdbResolver> = LazyLock::new(|| {
    FontdbResolver::new(|| {
        let mut fonts = fontdb::Database::new();
        if let Some(file) = embedded::REPORTS.get_file(FONT_FILE) {
            fonts.load_font_data(file.contents().to_vec());
        }
        fonts
    })
});

impl Drawing {
    pub fn png(&self) -> Result<Vec<u8>> {
        Ok(self.pixels()?.encode_png()?)
    }

    fn pixels(&self) -> Result<Pixmap> {
        let resolvers = Resolvers {
            font: &*FONTS,
            ..Resolvers::default()
        };
        let tree = Tree::from_data(self.svg("").as_bytes(), &Options::default(), &resolvers)?;
        let pixels_of = |length: f64| (length as f32 * SCALE).round() as u32;
        let mut picture = Pixmap::new(pixels_of(self.width), pixels_of(self.height))
            .context("a chart is too large")?;
        resvg::render(
            &tree,
            Transform::from_scale(SCALE, SCALE),
            &mut picture.as_mut(),
        );
        Ok(picture)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::report::drawing::{Colour, Rectangle, Shape, Text, TextStyle};

    fn drawn(shape: Shape) -> Pixmap {
        let drawing = Drawing {
            width: 80.0,
            height: 20.0,
            background: Colour(0xffffff),
            text_colour: Colour(0),
            shapes: vec![shape],
        };
        drawing.pixels().unwrap()
    }

    fn written(content: &str, style: TextStyle) -> Pixmap {
        drawn(Shape::Text(Text {
            x: 40.0,
            baseline: 15.0,
            size: 12.0,
            style,
            content: content.into(),
        }))
    }

    fn plain(content: &str) -> Pixmap {
        written(content, TextStyle::Plain)
    }

    /// The left, top, right and bottom of what is not background, in the drawing's units.
    fn inked_area(picture: &Pixmap) -> [u32; 4] {
        let mut area = [u32::MAX, u32::MAX, 0, 0];
        for (index, pixel) in (0..).zip(picture.pixels()) {
            if pixel.red() < 128 {
                let (x, y) = (index % picture.width(), index / picture.width());
                let [left, top, right, bottom] = area;
                area = [left.min(x), top.min(y), right.max(x + 1), bottom.max(y + 1)];
            }
        }
        area.map(|pixels| (pixels as f32 / SCALE).round() as u32)
    }

    #[test]
    fn hangul_is_drawn_as_letters_and_not_as_boxes() {
        assert_ne!(plain("인증"), plain("도구"));
    }

    #[test]
    fn decomposed_letters_are_drawn_as_composed_ones() {
        assert_eq!(plain("\u{110b}\u{1175}\u{11ab}"), plain("인"));
    }

    #[test]
    fn a_letter_that_the_font_lacks_leaves_a_box() {
        assert_ne!(plain("\u{10a0}"), plain(" "));
    }

    #[test]
    fn text_stands_on_its_baseline_and_starts_or_ends_at_its_x() {
        assert_eq!(inked_area(&plain("HH")), [41, 6, 56, 15]);
        assert_eq!(
            inked_area(&written("HH", TextStyle::RightAligned)),
            [24, 6, 39, 15]
        );
    }

    #[test]
    fn a_rectangle_covers_its_area_in_its_colour() {
        let picture = drawn(Shape::Rectangle(Rectangle {
            x: 10.0,
            y: 4.0,
            width: 30.0,
            height: 12.0,
            colour: Colour(0x0072b2),
        }));
        assert_eq!(inked_area(&picture), [10, 4, 40, 16]);
        let pixel = picture.pixel(50, 25).unwrap();
        assert_eq!([pixel.red(), pixel.green(), pixel.blue()], [0, 0x72, 0xb2]);
    }
}
