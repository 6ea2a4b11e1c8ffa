//! The LEDs' light. No lamp or tone curve touches it, so a square shows the hue that was latched.

use super::{
    Layer, Layers,
    board::Inside,
    centre, pcb,
    shapes::{hex, merged, sheet},
    textures,
};
use crate::{
    chess::Square,
    events::Colour,
    gui::{Phase, Quality, Settings, shown::Shown},
};
use bevy::{camera::visibility::NoFrustumCulling, light::NotShadowCaster, prelude::*};

/// How many LEDs also light the pieces near them.
const LAMPS: usize = 10;

/// An LED's colour on a screen: the same hue, and brighter, as a few percent of duty is plain to see on a desk.
pub fn seen(colour: Colour) -> [u8; 3] {
    let dies = [colour.red, colour.green, colour.blue].map(|die| f32::from(die) + f32::from(colour.white));
    let brightest = dies.into_iter().fold(1.0, f32::max);
    let level = (brightest / 255.0).min(1.0).powf(0.09);
    dies.map(|die| (die / brightest * level * 255.0).round() as u8)
}

fn tint(colour: Colour) -> Color {
    let [red, green, blue] = seen(colour);
    Color::srgb_u8(red, green, blue)
}

#[derive(Component)]
struct Glow;

pub fn plugin(app: &mut App) {
    app.add_systems(Startup, spawn).add_systems(
        Update,
        (light, shine_on_pieces.run_if(resource_changed::<Shown>.or_else(resource_changed::<Layers>)))
            .in_set(Phase::Show),
    );
}

fn spawn(
    mut commands: Commands,
    quality: Res<Quality>,
    mut meshes: ResMut<Assets<Mesh>>,
    mut materials: ResMut<Assets<StandardMaterial>>,
    mut images: ResMut<Assets<Image>>,
) {
    let material = materials.add(StandardMaterial {
        base_color_texture: Some(images.add(textures::glow())),
        alpha_mode: AlphaMode::Blend,
        unlit: true,
        depth_bias: 5.0,
        ..default()
    });
    if quality.is_fine {
        commands.spawn_batch(
            [(PointLight { intensity: 13000.0, range: 1.8, ..default() }, Visibility::Hidden); LAMPS],
        );
    }
    for layer in [Layer::Pcb, Layer::Diffuser, Layer::Insert] {
        let looks = (Mesh3d(meshes.add(merged([]))), MeshMaterial3d(material.clone()));
        commands
            .spawn((Glow, layer, looks, NotShadowCaster, NoFrustumCulling))
            .insert_if(Inside, || layer != Layer::Insert);
    }
}

/// The lamps lie under the surface, so that they reach the pieces and leave the squares' colours alone.
fn shine_on_pieces(
    shown: Res<Shown>,
    layers: Res<Layers>,
    mut lamps: Query<(&mut PointLight, &mut Transform, &mut Visibility)>,
) {
    let is_near_a_piece = |at: Vec3| shown.pieces.iter().any(|(_, piece)| piece.xz().distance(at.xz()) < 1.1);
    let mut lit = shown.lit.iter().filter(|(at, _)| is_near_a_piece(*at) && shown.lit.len() <= 3 * LAMPS);
    for (mut lamp, mut transform, mut visibility) in &mut lamps {
        let led = lit.next();
        *visibility = if led.is_some() { Visibility::Inherited } else { Visibility::Hidden };
        if let Some(&(at, colour)) = led {
            (lamp.color, transform.translation) =
                (tint(colour), at + layers.offset(Layer::Insert) - Vec3::Y * 0.1);
        }
    }
}

/// What the meshes were last made from.
type Drawn = (Vec<(Vec3, Colour)>, Vec<Square>, bool);

fn light(
    (shown, settings): (Res<Shown>, Res<Settings>),
    mut glows: Query<(&Layer, &mut Mesh3d), With<Glow>>,
    mut meshes: ResMut<Assets<Mesh>>,
    mut drawn: Local<Drawn>,
) {
    let wanted = (shown.lit.clone(), shown.sensed.clone(), settings.field_map);
    if wanted == *drawn {
        return;
    }
    *drawn = wanted;
    let on_top = Vec3::Y * (pcb::PART_HEIGHT + 0.004);
    for (layer, mut mesh) in &mut glows {
        let (shift, size) = match layer {
            Layer::Pcb => (pcb::LED + on_top, 0.5),
            Layer::Diffuser => (Vec3::Y * -0.07, 1.7),
            // Clear of the field's contours.
            Layer::Insert if settings.field_map => (Vec3::new(0.35, 0.01, 0.35), 0.4),
            Layer::Insert => (Vec3::Y * 0.008, 2.0),
        };
        let lights = shown.lit.iter().map(|&(at, colour)| sheet(at + shift, Vec2::splat(size), tint(colour)));
        let sensors = shown.sensed.iter().filter(|_| *layer == Layer::Pcb);
        let sensors =
            sensors.map(|&at| sheet(centre(at) + pcb::SENSOR + on_top, Vec2::new(0.3, 0.18), hex(0x6fe3ff)));
        mesh.0 = meshes.add(merged(lights.chain(sensors)));
    }
}
