//! Words printed on level surfaces, in the panels' own typeface.

use super::{
    shapes::{Painted, merged, triangles},
    textures::with_mipmaps,
};
use bevy::{math::Affine2, prelude::*};
use bevy_egui::egui::{
    Color32, FontDefinitions, FontId,
    epaint::text::{Fonts, TextOptions},
};

const POINTS: f32 = 56.0;

pub struct Lettering {
    fonts: Fonts,
    words: Vec<Mesh>,
}

impl Lettering {
    pub fn new() -> Self {
        let options = TextOptions { max_texture_side: 1024, ..default() };
        Self { fonts: Fonts::new(options, FontDefinitions::default()), words: Vec::new() }
    }

    /// Centred on `at`, to be read from White's side.
    pub fn print(&mut self, text: &str, at: Vec3, height: f32, colour: Color) {
        let font = FontId::monospace(POINTS);
        let galley = self.fonts.with_pixels_per_point(1.0).layout_no_wrap(text.into(), font, Color32::WHITE);
        for mesh in galley.rows.iter().map(|row| &row.visuals.mesh) {
            let from_middle = mesh.vertices.iter().map(|vertex| vertex.pos - galley.rect.center());
            let positions = from_middle.map(|to| at + Vec3::new(to.x, 0.0, to.y) * height / POINTS).collect();
            let texels = mesh.vertices.iter().map(|vertex| Vec2::new(vertex.uv.x, vertex.uv.y)).collect();
            self.words.push(triangles(positions, texels, mesh.indices.clone()).painted(colour));
        }
    }

    pub fn finish(self, images: &mut Assets<Image>) -> (Mesh, StandardMaterial) {
        let atlas = self.fonts.image();
        let texels = atlas.pixels.iter().map(|pixel| [255, 255, 255, pixel.a()]).collect();
        let material = StandardMaterial {
            base_color_texture: Some(images.add(with_mipmaps(atlas.size, texels))),
            uv_transform: Affine2::from_scale(Vec2::from(atlas.size.map(|side| 1.0 / side as f32))),
            alpha_mode: AlphaMode::Blend,
            cull_mode: None,
            unlit: true,
            ..default()
        };
        (merged(self.words), material)
    }
}
