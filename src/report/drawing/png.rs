//! A drawing as PNG, in the bundled font alone, so that Hangul shows and the bytes repeat on any machine.

use anyhow::{Context, Result};
use tiny_skia::{FillRule, Paint, Pixmap, Rect, Transform};

use super::font::Font;
use super::{ACCENT, Colour, Drawing, QUIET, Rectangle, Shape, Text, TextStyle};

/// Pixels to a unit of the drawing.
const SCALE: f32 = 2.5;

impl Drawing {
    pub fn png(&self) -> Result<Vec<u8>> {
        let picture = self.pixels()?;
        let mut file = Vec::new();
        let mut encoder = png::Encoder::new(&mut file, picture.width(), picture.height());
        encoder.set_color(png::ColorType::Rgba);
        // Most rows repeat the one above, so trying every filter on each gains nothing.
        encoder.set_filter(png::Filter::Up);
        let mut writer = encoder.write_header()?;
        writer.write_image_data(picture.data())?;
        writer.finish()?;
        Ok(file)
    }

    fn pixels(&self) -> Result<Pixmap> {
        let pixels_of = |length: f64| (length as f32 * SCALE).round() as u32;
        let mut picture = Pixmap::new(pixels_of(self.width), pixels_of(self.height))
            .context("a chart is too large")?;
        picture.fill(opaque(self.background));
        let mut font = Font::bundled()?;
        for shape in &self.shapes {
            match shape {
                Shape::Rectangle(rectangle) => draw_rectangle(&mut picture, rectangle),
                Shape::Text(text) => self.draw_text(&mut picture, &mut font, text)?,
            }
        }
        Ok(picture)
    }

    fn draw_text(&self, picture: &mut Pixmap, font: &mut Font, text: &Text) -> Result<()> {
        let paint = paint(match text.style {
            TextStyle::Plain | TextStyle::Title | TextStyle::RightAligned => self.text_colour,
            TextStyle::Quiet => QUIET,
            TextStyle::Accent => ACCENT,
        });
        let size = text.size as f32;
        let glyphs = font.glyphs_of(&text.content)?;
        let mut x = text.x as f32;
        if text.style == TextStyle::RightAligned {
            x -= size * glyphs.iter().map(|glyph| glyph.advance).sum::<f32>();
        }
        for glyph in glyphs {
            if let Some(outline) = &glyph.outline {
                // A font's y axis points up.
                let placement = Transform::from_scale(size, -size)
                    .post_translate(x, text.baseline as f32)
                    .post_scale(SCALE, SCALE);
                picture.fill_path(outline, &paint, FillRule::Winding, placement, None);
            }
            x += size * glyph.advance;
        }
        Ok(())
    }
}

fn draw_rectangle(picture: &mut Pixmap, rectangle: &Rectangle) {
    let area = Rect::from_xywh(
        rectangle.x as f32,
        rectangle.y as f32,
        rectangle.width as f32,
        rectangle.height as f32,
    );
    if let Some(area) = area {
        let scale = Transform::from_scale(SCALE, SCALE);
        picture.fill_rect(area, &paint(rectangle.colour), scale, None);
    }
}

fn opaque(colour: Colour) -> tiny_skia::Color {
    let [_, red, green, blue] = colour.0.to_be_bytes();
    tiny_skia::Color::from_rgba8(red, green, blue, u8::MAX)
}

fn paint(colour: Colour) -> Paint<'static> {
    let mut paint = Paint::default();
    paint.set_color(opaque(colour));
    paint
}

#[cfg(test)]
mod tests {
    use super::*;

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
