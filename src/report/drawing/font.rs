//! The outlines of the bundled font. Its scripts, Latin and Hangul, need no shaping: one glyph follows another.

use std::collections::HashMap;

use anyhow::{Context, Result, anyhow};
use skrifa::instance::{LocationRef, Size};
use skrifa::outline::OutlinePen;
use skrifa::{FontRef, MetadataProvider};
use tiny_skia::{Path, PathBuilder, Rect, Stroke};
use unicode_normalization::UnicodeNormalization;

use crate::store::embedded;

/// Measured in ems.
#[derive(Clone)]
pub struct Glyph {
    /// A space has none.
    pub outline: Option<Path>,
    pub advance: f32,
}

impl Glyph {
    /// An empty box. The font's own sign for a missing letter is blank.
    fn missing() -> Self {
        let line = Stroke {
            width: 0.06,
            ..Stroke::default()
        };
        let frame = Rect::from_ltrb(0.1, 0.0, 0.5, 0.7).map(PathBuilder::from_rect);
        Self {
            outline: frame.and_then(|frame| frame.stroke(&line, 1.0)),
            advance: 0.6,
        }
    }
}

pub struct Font {
    tables: FontRef<'static>,
    glyphs: HashMap<char, Glyph>,
}

impl Font {
    pub fn bundled() -> Result<Self> {
        let file = embedded::REPORTS
            .get_file("font/NotoSansKR-subset.otf")
            .context("the font is not compiled in")?;
        Ok(Self {
            tables: FontRef::new(file.contents()).context("the font cannot be read")?,
            glyphs: HashMap::new(),
        })
    }

    pub fn glyphs_of(&mut self, text: &str) -> Result<Vec<Glyph>> {
        text.nfc().map(|letter| self.glyph(letter)).collect()
    }

    fn glyph(&mut self, letter: char) -> Result<Glyph> {
        if let Some(glyph) = self.glyphs.get(&letter) {
            return Ok(glyph.clone());
        }
        let glyph = self.read_glyph(letter)?;
        self.glyphs.insert(letter, glyph.clone());
        Ok(glyph)
    }

    fn read_glyph(&self, letter: char) -> Result<Glyph> {
        let Some(id) = self.tables.charmap().map(letter) else {
            return Ok(Glyph::missing());
        };
        // skrifa rounds scaled outlines to a 64th of a pixel, so the pen scales them.
        let size = Size::unscaled();
        let location = LocationRef::default();
        let mut pen = Pen {
            path: PathBuilder::new(),
            em: f32::from(self.tables.metrics(size, location).units_per_em),
        };
        if let Some(outline) = self.tables.outline_glyphs().get(id) {
            outline
                .draw(size, &mut pen)
                .map_err(|error| anyhow!("{letter:?} cannot be drawn: {error}"))?;
        }
        let advance = self.tables.glyph_metrics(size, location).advance_width(id);
        Ok(Glyph {
            advance: advance.unwrap_or_default() / pen.em,
            outline: pen.path.finish(),
        })
    }
}

struct Pen {
    path: PathBuilder,
    /// In the font's units.
    em: f32,
}

impl OutlinePen for Pen {
    fn move_to(&mut self, x: f32, y: f32) {
        self.path.move_to(x / self.em, y / self.em);
    }

    fn line_to(&mut self, x: f32, y: f32) {
        self.path.line_to(x / self.em, y / self.em);
    }

    fn quad_to(&mut self, x1: f32, y1: f32, x: f32, y: f32) {
        let em = self.em;
        self.path.quad_to(x1 / em, y1 / em, x / em, y / em);
    }

    fn curve_to(&mut self, x1: f32, y1: f32, x2: f32, y2: f32, x: f32, y: f32) {
        let em = self.em;
        self.path
            .cubic_to(x1 / em, y1 / em, x2 / em, y2 / em, x / em, y / em);
    }

    fn close(&mut self) {
        self.path.close();
    }
}
