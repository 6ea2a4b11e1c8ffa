//! Textures made in code.

use bevy::{
    asset::RenderAssetUsages,
    image::{ImageAddressMode, ImageSampler, ImageSamplerDescriptor},
    prelude::*,
    render::render_resource::{Extent3d, TextureDimension, TextureFormat},
};

/// Pale grain that runs along u and tiles both ways, to be tinted.
pub fn wood() -> Image {
    let shade = |at: Vec2| {
        let drift = noise(at, 2, 5) + 0.35 * noise(at, 5, 14);
        let ring = (at.y * 17.0 + 1.9 * drift).fract();
        let late_wood = ring.powi(3) * (1.0 - ring.powi(14));
        let dark = 0.13 * late_wood + 0.11 * noise(at, 14, 200) + 0.12 * noise(at, 3, 24);
        [1.0 - 0.85 * dark, 1.0 - dark, 1.0 - 1.15 * dark, 1.0]
    };
    let mut image = painted(512, shade);
    image.sampler.get_or_init_descriptor().set_address_mode(ImageAddressMode::Repeat);
    image
}

/// A square that is lit from under its middle, with the light that spills round it. The square is half as wide as this.
pub fn glow() -> Image {
    painted(128, |at| {
        let at = (at - 0.5) * 4.0;
        let outside = (at.abs() - 0.72).max(Vec2::ZERO).length() - 0.2;
        let hot_spot = 0.42 + 0.62 * (-0.9 * at.length_squared().powf(1.4)).exp();
        let within = (1.0 - outside / 0.1).clamp(0.0, 1.0) * hot_spot.min(1.0);
        let spill = 0.3 * (1.0 - outside.max(0.0)).max(0.0).powi(3);
        [1.0, 1.0, 1.0, within.max(spill)]
    })
}

/// The soft shade under something that stands on a surface.
pub fn shade() -> Image {
    painted(64, |at| [0.0, 0.0, 0.0, (1.0 - at.distance(Vec2::splat(0.5)) * 2.0).clamp(0.0, 1.0).powf(1.3)])
}

fn painted(side: usize, colour: impl Fn(Vec2) -> [f32; 4]) -> Image {
    let at = |index: usize| (Vec2::new((index % side) as f32, (index / side) as f32) + 0.5) / side as f32;
    let texels = (0..side * side).map(|index| colour(at(index)).map(|share| (share * 255.0) as u8));
    with_mipmaps([side, side], texels.collect())
}

pub fn plain([width, height]: [usize; 2], texels: &[[u8; 4]]) -> Image {
    let size = Extent3d { width: width as u32, height: height as u32, depth_or_array_layers: 1 };
    let (format, usage) = (TextureFormat::Rgba8UnormSrgb, RenderAssetUsages::default());
    Image::new(size, TextureDimension::D2, texels.concat(), format, usage)
}

/// Both sides must be powers of two.
pub fn with_mipmaps([mut width, mut height]: [usize; 2], mut texels: Vec<[u8; 4]>) -> Image {
    let mut image = plain([width, height], &texels);
    image.sampler = ImageSampler::Descriptor(ImageSamplerDescriptor::linear());
    while width.min(height) > 1 {
        let mean = |index: usize| {
            let first = index / (width / 2) * 2 * width + index % (width / 2) * 2;
            let four = [first, first + 1, first + width, first + width + 1].map(|index| texels[index]);
            [0, 1, 2, 3].map(|part| (four.iter().map(|texel| u16::from(texel[part])).sum::<u16>() / 4) as u8)
        };
        texels = (0..width * height / 4).map(mean).collect();
        (width, height) = (width / 2, height / 2);
        image.data.get_or_insert_default().extend(texels.as_flattened());
        image.texture_descriptor.mip_level_count += 1;
    }
    image
}

/// Smooth noise from 0 to 1, on a grid of so many cells that wraps round the unit square.
fn noise(at: Vec2, across: u32, down: u32) -> f32 {
    let (x, y) = (at.x * across as f32, at.y * down as f32);
    let corner = |right: u32, below: u32| {
        let cell = (x as u32 + right) % across + ((y as u32 + below) % down + down) * 509;
        let mixed = cell.wrapping_mul(0x9e37_79b9);
        ((mixed ^ (mixed >> 15)).wrapping_mul(0x85eb_ca6b) >> 16) as f32 / 65535.0
    };
    let blend = |from: f32, to: f32, share: f32| from + (to - from) * share * share * (3.0 - 2.0 * share);
    let row = |below| blend(corner(0, below), corner(1, below), x.fract());
    blend(row(0), row(1), y.fract())
}
