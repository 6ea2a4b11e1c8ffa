//! The pieces, where the simulation has them, and the spares beside the board.

use super::{
    DESK, Layer, Layers,
    board::Grain,
    shapes::{hex, sheet},
    staunton, textures,
};
use crate::{
    chess::{Piece, Role, Side},
    gui::{Phase, Quality, Settings, shown::Shown},
};
use bevy::{light::NotShadowCaster, prelude::*};
use std::f32::consts::PI;

/// From the middle of the board to each row of spares.
pub const TRAY: f32 = 5.2;
pub const SPARE_SCALE: f32 = 0.72;

/// One of each piece, to drag onto the board.
pub fn spares() -> impl Iterator<Item = (Piece, Vec3)> {
    Role::ALL.into_iter().enumerate().flat_map(|(index, role)| {
        let at = |x| Vec3::new(x, DESK + 0.03, 2.2 - 0.88 * index as f32);
        [(role.of(Side::White), at(-TRAY)), (role.of(Side::Black), at(TRAY))]
    })
}

#[derive(Resource)]
struct Set {
    /// By role, and then a counter.
    meshes: Vec<Handle<Mesh>>,
    /// By side, solid and then see-through.
    woods: [[Handle<StandardMaterial>; 2]; 2],
    shade: (Handle<Mesh>, Handle<StandardMaterial>),
}

impl FromWorld for Set {
    fn from_world(world: &mut World) -> Self {
        let is_fine = world.resource::<Quality>().is_fine;
        let roles = Role::ALL.map(Some).into_iter().chain([None]);
        let woods = [(0xffecc8, 0.38), (0x352a27, 0.3)].map(|(colour, roughness)| {
            let solid =
                StandardMaterial { base_color: hex(colour), ..world.resource::<Grain>().material(roughness) };
            let base_color = solid.base_color.with_alpha(0.22);
            let ghost = StandardMaterial {
                base_color,
                alpha_mode: AlphaMode::Blend,
                depth_bias: 20.0,
                ..solid.clone()
            };
            [solid, ghost].map(|material| world.add_asset(material))
        });
        let shade = StandardMaterial {
            base_color_texture: Some(world.add_asset(textures::shade())),
            alpha_mode: AlphaMode::Blend,
            unlit: true,
            depth_bias: -20.0,
            ..default()
        };
        Self {
            meshes: roles.map(|role| world.add_asset(staunton::mesh(role, is_fine))).collect(),
            woods,
            shade: (
                world.add_asset(sheet(Vec3::Y * 0.003, Vec2::splat(3.1), Color::WHITE)),
                world.add_asset(shade),
            ),
        }
    }
}

/// The piece that an entity shows, by its place in the list. Entities are reused, never matched to pieces.
#[derive(Component)]
struct Slot {
    index: usize,
    is_shade: bool,
}

pub fn plugin(app: &mut App) {
    app.add_systems(Startup, |world: &mut World| _ = world.init_resource::<Set>())
        .add_systems(Update, (add_slots, fill_slots).chain().in_set(Phase::Show));
}

fn add_slots(mut commands: Commands, shown: Res<Shown>, set: Res<Set>, mut slots: Local<usize>) {
    while *slots < shown.pieces.len() + spares().count() {
        let looks = (Mesh3d(set.shade.0.clone()), MeshMaterial3d(set.shade.1.clone()));
        commands.spawn((Slot { index: *slots, is_shade: false }, looks.clone()));
        commands.spawn((Slot { index: *slots, is_shade: true }, looks, NotShadowCaster));
        *slots += 1;
    }
}

type Looks<'a> =
    (&'a mut Mesh3d, &'a mut MeshMaterial3d<StandardMaterial>, &'a mut Transform, &'a mut Visibility);

fn fill_slots(
    (shown, layers, settings, set): (Res<Shown>, Res<Layers>, Res<Settings>, Res<Set>),
    mut slots: Query<(&Slot, Looks)>,
) {
    let lifted = layers.offset(Layer::Insert);
    let beside = spares().filter(|_| shown.has_spares).map(|(piece, at)| (Some(piece), at, SPARE_SCALE));
    let all: Vec<_> =
        beside.chain(shown.pieces.iter().map(|&(piece, at)| (piece, at + lifted, 1.0))).collect();
    for (slot, (mut mesh, mut material, mut transform, mut visibility)) in &mut slots {
        let is_ghost = |scale: f32| settings.field_map && scale == 1.0;
        let has_shade = |at: Vec3, scale| at.y <= lifted.y + 0.02 && !is_ghost(scale);
        let filling = all.get(slot.index).filter(|&&(_, at, scale)| !slot.is_shade || has_shade(at, scale));
        visibility.set_if_neq(if filling.is_some() { Visibility::Inherited } else { Visibility::Hidden });
        let Some(&(piece, at, scale)) = filling else { continue };
        let (role, side) = (piece.map(|piece| piece.role), piece.map_or(Side::White, |piece| piece.side));
        let placed = Transform::from_translation(at);
        if slot.is_shade {
            transform.set_if_neq(placed.with_scale(Vec3::splat(scale * staunton::size(role).0)));
            continue;
        }
        // Knights stand side on, where they look most like horses.
        let turn = match (role, side) {
            (Some(Role::Knight), Side::White) => 0.25,
            (Some(Role::Knight), Side::Black) => PI + 0.3,
            _ => 0.0,
        };
        transform
            .set_if_neq(placed.with_scale(Vec3::splat(scale)).with_rotation(Quat::from_rotation_y(turn)));
        let shape = Role::ALL.iter().position(|&known| Some(known) == role).unwrap_or(Role::ALL.len());
        mesh.set_if_neq(Mesh3d(set.meshes[shape].clone()));
        material.set_if_neq(MeshMaterial3d(set.woods[side as usize][usize::from(is_ghost(scale))].clone()));
    }
}
