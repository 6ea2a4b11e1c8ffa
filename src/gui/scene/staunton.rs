//! The pieces' shapes, in millimetres for a 50 mm square.

use super::shapes::{Painted, ball, block, circle, lathe, loft, merged, slab};
use crate::chess::Role;
use bevy::prelude::*;
use std::ops::{Add, Mul};

const SQUARE_MM: f32 = 50.0;
const WOOD: Color = Color::WHITE;
const CUT: Color = Color::srgb(0.25, 0.18, 0.12);

/// The radius of a piece's base and its height, in squares. With no role, it is a counter.
pub fn size(role: Option<Role>) -> (f32, f32) {
    let (radius, height) = match role {
        None => (15.0, 8.0),
        Some(Role::Pawn) => (13.5, 43.0),
        Some(Role::Rook) => (15.5, 50.0),
        Some(Role::Knight) => (15.5, 61.0),
        Some(Role::Bishop) => (15.5, 65.0),
        Some(Role::Queen) => (17.0, 75.0),
        Some(Role::King) => (17.5, 86.0),
    };
    (radius / SQUARE_MM, height / SQUARE_MM)
}

/// A knight looks along +x. A software renderer pays for each triangle, so it gets a quarter as many.
pub fn mesh(role: Option<Role>, is_fine: bool) -> Mesh {
    let blank = Blank { radius: size(role).0 * SQUARE_MM, is_fine };
    let parts = match role {
        None => {
            vec![blank.turned(&[(15.0, 0.0), (15.0, 1.0), (15.0, 7.0), (13.0, 8.0), (10.0, 6.5), (0.0, 6.5)])]
        }
        Some(Role::Pawn) => pawn(blank),
        Some(Role::Rook) => rook(blank),
        Some(Role::Knight) => knight(blank),
        Some(Role::Bishop) => bishop(blank),
        Some(Role::Queen) => queen(blank),
        Some(Role::King) => king(blank),
    };
    merged(parts).scaled_by(Vec3::splat(1.0 / SQUARE_MM))
}

/// Cuts every corner of a line, as Chaikin's method does.
fn rounded<T: Copy + Add<Output = T> + Mul<f32, Output = T>>(line: &[T]) -> Vec<T> {
    let cuts =
        line.windows(2).flat_map(|pair| [pair[0] * 0.75 + pair[1] * 0.25, pair[0] * 0.25 + pair[1] * 0.75]);
    line.first().copied().into_iter().chain(cuts).chain(line.last().copied()).collect()
}

/// The wood that a piece is made from.
#[derive(Clone, Copy)]
struct Blank {
    radius: f32,
    is_fine: bool,
}

impl Blank {
    fn sides(self) -> usize {
        if self.is_fine { 28 } else { 13 }
    }

    fn sanded<T: Copy + Add<Output = T> + Mul<f32, Output = T>>(self, line: Vec<T>) -> Vec<T> {
        if self.is_fine { rounded(&line) } else { line }
    }

    fn turned(self, outline: &[(f32, f32)]) -> Mesh {
        lathe(&self.sanded(outline.iter().map(|&point| point.into()).collect()), self.sides()).painted(WOOD)
    }

    /// The foot that all pieces share, and then `rest`.
    fn on_foot(self, rest: &[(f32, f32)]) -> Mesh {
        let foot = [
            (0.97, 0.0),
            (1.0, 0.04),
            (1.0, 0.17),
            (0.9, 0.2),
            (1.0, 0.3),
            (0.93, 0.46),
            (0.68, 0.6),
            (0.72, 0.7),
        ];
        self.turned(&[&foot.map(|(out, up)| (out * self.radius, up * self.radius)), rest].concat())
    }
}

/// The rings below a head.
fn collar(radius: f32, at: f32) -> [(f32, f32); 6] {
    [(0.45, -1.5), (1.0, -0.5), (1.04, 1.2), (0.6, 2.4), (0.76, 3.6), (0.5, 5.0)]
        .map(|(out, up)| (out * radius, at + up))
}

fn pawn(blank: Blank) -> Vec<Mesh> {
    let stem = [(6.6, 11.5), (4.4, 18.0), (3.7, 25.0), (8.2, 26.2), (8.4, 27.8), (3.6, 29.6)];
    let head = circle(14).take(7).skip(1).map(|at| (7.6 * at.y, 35.8 - 7.6 * at.x));
    vec![blank.on_foot(&stem.into_iter().chain(head).chain([(0.0, 43.4)]).collect::<Vec<_>>())]
}

fn rook(blank: Blank) -> Vec<Mesh> {
    let tower =
        [(9.6, 13.0), (8.2, 22.0), (7.6, 33.0), (10.2, 34.5), (9.2, 36.0), (11.6, 37.5), (11.8, 39.0)];
    let roof = [(11.8, 44.0), (11.8, 44.6), (8.2, 44.6), (8.0, 42.0), (0.0, 42.0)];
    let merlon = |towards: Vec2| {
        slab(Vec3::new(9.5, 43.0, 0.0), [4.2, 7.0, 7.4], 0.7, WOOD)
            .rotated_by(Quat::from_rotation_y(towards.to_angle()))
    };
    circle(6).map(merlon).chain([blank.on_foot(&[&tower[..], &roof].concat())]).collect()
}

fn bishop(blank: Blank) -> Vec<Mesh> {
    let stem = [(7.4, 13.5), (4.8, 22.0), (3.9, 31.0)];
    let mitre = [(6.6, 42.0), (8.4, 47.0), (7.2, 53.0), (3.8, 58.5), (1.2, 61.0)];
    let slit = Mesh::from(Cylinder::new(6.3, 1.5))
        .scaled_by(Vec3::new(0.85, 1.0, 1.13))
        .rotated_by(Quat::from_rotation_z(0.85))
        .translated_by(Vec3::new(2.3, 53.0, 0.0));
    vec![
        blank.on_foot(&[&stem[..], &collar(9.6, 34.5), &mitre].concat()),
        ball(Vec3::Y * 62.5, 2.6, WOOD),
        slit.painted(CUT),
    ]
}

fn queen(blank: Blank) -> Vec<Mesh> {
    let stem = [(8.4, 15.0), (5.4, 26.0), (4.3, 41.0)];
    let crown = [(5.6, 54.0), (7.4, 61.0), (11.2, 67.0), (9.6, 67.2), (6.6, 66.0), (5.0, 69.5), (1.0, 71.0)];
    let pearls =
        circle(9).map(|towards| ball(Vec3::new(10.2 * towards.x, 68.0, 10.2 * towards.y), 1.9, WOOD));
    let body = blank.on_foot(&[&stem[..], &collar(11.0, 45.0), &crown].concat());
    pearls.chain([body, ball(Vec3::Y * 72.6, 2.8, WOOD)]).collect()
}

fn king(blank: Blank) -> Vec<Mesh> {
    let stem = [(8.8, 15.5), (5.8, 27.0), (4.7, 43.0)];
    let crown = [(6.0, 56.0), (8.0, 63.0), (10.4, 68.5), (9.2, 70.0), (4.0, 71.5), (3.8, 73.5), (0.0, 74.0)];
    vec![
        blank.on_foot(&[&stem[..], &collar(11.6, 47.0), &crown].concat()),
        slab(Vec3::Y * 73.0, [3.8, 13.5, 3.2], 0.6, WOOD),
        slab(Vec3::Y * 78.6, [11.5, 3.8, 3.1], 0.6, WOOD),
    ]
}

/// Ribs across the horse, from its chest to its nose: a point on the crest, one on the throat, and half the width.
const HORSE: [([f32; 4], f32); 14] = [
    ([-10.0, 11.0, 10.0, 11.0], 7.0),
    ([-11.5, 16.0, 13.0, 16.0], 8.4),
    ([-13.0, 23.0, 12.5, 22.0], 8.2),
    ([-13.6, 31.0, 6.5, 28.0], 6.8),
    ([-12.4, 39.5, 1.5, 33.0], 5.6),
    ([-9.0, 47.0, 0.5, 36.5], 5.2),
    ([-3.5, 52.5, 1.8, 37.0], 5.6),
    ([3.0, 54.5, 4.5, 35.0], 6.6),
    ([9.0, 51.5, 8.0, 34.5], 6.2),
    ([14.0, 46.0, 11.0, 35.5], 4.4),
    ([18.5, 41.0, 13.5, 33.0], 3.7),
    ([23.0, 37.0, 15.5, 29.5], 4.4),
    ([23.8, 33.0, 19.0, 28.5], 3.8),
    ([22.0, 30.6, 21.6, 30.4], 0.2),
];

fn knight(blank: Blank) -> Vec<Mesh> {
    let ribs = rounded(&HORSE.map(|(ends, _)| Vec4::from(ends)));
    let widths = blank.sanded(rounded(&HORSE.map(|(_, width)| width)));
    let ring = |(rib, width): (&Vec4, &f32)| {
        // Squarer than an ellipse, as a carved piece has flat cheeks.
        let squared = circle(if blank.is_fine { 20 } else { 10 }).map(|at| at.signum() * at.abs().powf(0.75));
        squared.map(|at| rib.xy().lerp(rib.zw(), 0.5 + at.x / 2.0).extend(at.y * width)).collect()
    };
    let mut parts = vec![
        blank.on_foot(&[(12.0, 12.0), (11.0, 13.5), (0.0, 13.6)]),
        loft(&blank.sanded(ribs.clone()).iter().zip(&widths).map(ring).collect::<Vec<_>>()).painted(WOOD),
        block(Vec3::ZERO, [7.0, 0.7, 7.9], CUT)
            .rotated_by(Quat::from_rotation_z(-0.7))
            .translated_by(Vec3::new(18.6, 32.2, 0.0)),
    ];
    for rib in &ribs[4..14] {
        let outwards = (rib.xy() - rib.zw()).normalize();
        let lock = slab(Vec3::NEG_Y * 2.0, [4.4, 5.2, 3.4], 1.0, Color::srgb(0.82, 0.76, 0.68));
        parts.push(
            lock.rotated_by(Quat::from_rotation_z(Vec2::Y.angle_to(outwards)))
                .translated_by(rib.xy().extend(0.0)),
        );
    }
    for side in [-1.0, 1.0] {
        let ear = blank.turned(&[(1.6, 0.0), (2.8, 3.5), (1.6, 7.5), (0.0, 10.5)]);
        let lean = Quat::from_rotation_x(0.16 * side) * Quat::from_rotation_z(-0.12);
        parts.push(ear.rotated_by(lean).translated_by(Vec3::new(1.0, 50.5, 3.2 * side)));
        parts.push(ball(Vec3::new(8.6, 47.2, 4.7 * side), 1.35, CUT));
        parts.push(ball(Vec3::new(21.2, 35.4, 2.7 * side), 1.0, CUT));
    }
    parts
}
