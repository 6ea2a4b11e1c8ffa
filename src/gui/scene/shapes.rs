//! Small meshes with colours in their vertices, to be merged into few large ones.

use bevy::{
    asset::RenderAssetUsages,
    mesh::{Indices, PrimitiveTopology},
    prelude::*,
};

pub fn hex(rgb: u32) -> Color {
    let [_, red, green, blue] = rgb.to_be_bytes();
    Color::srgb_u8(red, green, blue)
}

pub trait Painted {
    fn painted(self, colour: Color) -> Self;
    /// Lays a texture on from above, with `repeats` to the unit along u and v.
    fn grained(self, turn: f32, repeats: Vec2, shift: Vec2) -> Self;
}

impl Painted for Mesh {
    fn painted(self, colour: Color) -> Self {
        let colours = vec![colour.to_linear().to_f32_array(); self.count_vertices()];
        self.with_inserted_attribute(Mesh::ATTRIBUTE_COLOR, colours)
    }

    fn grained(self, turn: f32, repeats: Vec2, shift: Vec2) -> Self {
        let positions = self.attribute(Mesh::ATTRIBUTE_POSITION).and_then(|values| values.as_float3());
        let uv =
            |&[x, y, z]: &[f32; 3]| (Rot2::radians(turn) * Vec2::new(x, z) + Vec2::Y * y) * repeats + shift;
        let uvs: Vec<Vec2> = positions.unwrap_or_default().iter().map(uv).collect();
        self.with_inserted_attribute(Mesh::ATTRIBUTE_UV_0, uvs)
    }
}

pub fn triangles(positions: Vec<Vec3>, uvs: Vec<Vec2>, indices: Vec<u32>) -> Mesh {
    Mesh::new(PrimitiveTopology::TriangleList, RenderAssetUsages::default())
        .with_inserted_attribute(Mesh::ATTRIBUTE_NORMAL, vec![Vec3::Y; positions.len()])
        .with_inserted_attribute(Mesh::ATTRIBUTE_POSITION, positions)
        .with_inserted_attribute(Mesh::ATTRIBUTE_UV_0, uvs)
        .with_inserted_indices(Indices::U32(indices))
}

/// Of painted meshes. It begins with a triangle of no size, as an empty mesh cannot be drawn.
pub fn merged(parts: impl IntoIterator<Item = Mesh>) -> Mesh {
    let mut whole = triangles(vec![Vec3::ZERO; 3], vec![Vec2::ZERO; 3], vec![0, 1, 2]).painted(Color::NONE);
    parts.into_iter().for_each(|part| whole.merge(&part).expect("painted meshes have the same attributes"));
    whole
}

/// A box that stands on `at`.
pub fn block(at: Vec3, size: [f32; 3], colour: Color) -> Mesh {
    Mesh::from(Cuboid::from_size(size.into())).translated_by(at + Vec3::Y * size[1] / 2.0).painted(colour)
}

/// A box that stands on `at`, with its upper edges and its corners cut off by `bevel`.
pub fn slab(at: Vec3, [width, height, depth]: [f32; 3], bevel: f32, colour: Color) -> Mesh {
    let ring = |y: f32, inset: f32| {
        let (x, z) = (width / 2.0 - inset, depth / 2.0 - inset);
        let (near_x, near_z) = (x - bevel, z - bevel);
        let half = [(x, -near_z), (x, near_z), (near_x, z), (-near_x, z)];
        [1.0, -1.0].iter().flat_map(|sign| half.map(|(x, z)| at + Vec3::new(x * sign, y, z * sign))).collect()
    };
    let top = vec![at + Vec3::Y * height; 8];
    let faceted = loft(&[ring(0.0, 0.0), ring(height - bevel, 0.0), ring(height, bevel), top]);
    let mut faceted = faceted.with_duplicated_vertices().with_computed_flat_normals();
    faceted.insert_indices(Indices::U32((0..faceted.count_vertices() as u32).collect()));
    faceted.painted(colour)
}

/// A level rectangle that shows a whole texture.
pub fn sheet(at: Vec3, size: Vec2, colour: Color) -> Mesh {
    let uvs = vec![Vec2::ZERO, Vec2::Y, Vec2::ONE, Vec2::X];
    let corners = uvs.iter().map(|uv| at + ((*uv - 0.5) * size).extend(0.0).xzy()).collect();
    triangles(corners, uvs, vec![0, 1, 2, 0, 2, 3]).painted(colour)
}

/// A level line.
pub fn track(from: Vec3, to: Vec3, width: f32, colour: Color) -> Mesh {
    let along = to - from;
    sheet(Vec3::ZERO, Vec2::new(along.length() + width, width), colour)
        .rotated_by(Quat::from_rotation_y(-along.z.atan2(along.x)))
        .translated_by(from.midpoint(to))
}

pub fn ball(at: Vec3, radius: f32, colour: Color) -> Mesh {
    Sphere::new(radius).mesh().uv(8, 5).translated_by(at).painted(colour)
}

/// A smooth skin over rings of equal length. Seen from the last ring, each runs clockwise.
pub fn loft(rings: &[Vec<Vec3>]) -> Mesh {
    let around = rings[0].len() as u32;
    let quad = |first: u32| {
        let next = first - first % around + (first + 1) % around;
        [first, first + around, next, next, first + around, next + around]
    };
    let indices = (0..around * (rings.len() as u32 - 1)).flat_map(quad).collect();
    let positions = rings.concat();
    let uvs = positions.iter().map(|at| Vec2::new(at.y, at.x + 0.4 * at.z)).collect();
    triangles(positions, uvs, indices).with_computed_area_weighted_normals()
}

/// An outline of radii and heights, from the bottom up, turned about the y axis.
pub fn lathe(outline: &[Vec2], sides: usize) -> Mesh {
    let ring = |point: &Vec2| {
        circle(sides).map(|towards| Vec3::new(towards.x * point.x, point.y, towards.y * point.x)).collect()
    };
    loft(&outline.iter().map(ring).collect::<Vec<_>>())
}

pub fn circle(sides: usize) -> impl Iterator<Item = Vec2> {
    (0..sides).map(move |side| Vec2::from_angle(std::f32::consts::TAU * side as f32 / sides as f32))
}
