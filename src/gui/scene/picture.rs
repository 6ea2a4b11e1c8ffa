//! The scene is drawn into a picture that the panels surround, and only when it has changed.

use super::{Layers, field_map::FieldMap};
use crate::gui::{
    Phase, Settings,
    shown::{Shown, Wiring},
};
use bevy::{
    camera::{CameraUpdateSystems, ImageRenderTarget, RenderTarget},
    diagnostic::FrameCount,
    prelude::*,
    render::render_resource::TextureFormat,
};
use bevy_egui::{EguiTextureHandle, EguiUserTextures, egui::TextureId};
use bevy_panorbit_camera::PanOrbitCameraSystemSet;

/// The panels take this many frames to find their sizes.
const FIRST_FRAME: u32 = 2;
/// A new mesh or texture may miss the frame in which it is made.
const FRAMES_AFTER_A_CHANGE: u8 = 2;

/// The part of the window that shows the board, in logical pixels.
#[derive(Resource, Default, PartialEq)]
pub struct Stage(pub Rect);

#[derive(Resource)]
pub struct Picture {
    image: Handle<Image>,
    pub texture: TextureId,
    frames_due: u8,
}

impl FromWorld for Picture {
    fn from_world(world: &mut World) -> Self {
        let image = world.add_asset(canvas(UVec2::ONE));
        let texture = world.resource_mut::<EguiUserTextures>().add_image(EguiTextureHandle::Weak(image.id()));
        Self { image, texture, frames_due: FRAMES_AFTER_A_CHANGE }
    }
}

impl Picture {
    pub fn target(&self, scale_factor: f32) -> RenderTarget {
        RenderTarget::Image(ImageRenderTarget { handle: self.image.clone(), scale_factor })
    }

    pub fn is_up_to_date(&self) -> bool {
        self.frames_due == 0
    }
}

fn canvas(size: UVec2) -> Image {
    Image::new_target_texture(size.x, size.y, TextureFormat::Rgba8UnormSrgb, None)
}

pub fn plugin(app: &mut App) {
    app.init_resource::<Stage>()
        .init_resource::<Picture>()
        .add_systems(Update, fit.in_set(Phase::Show))
        .add_systems(PostUpdate, redraw.after(PanOrbitCameraSystemSet).before(CameraUpdateSystems));
}

fn fit(
    (stage, window): (Res<Stage>, Single<&Window>),
    (mut picture, mut images): (ResMut<Picture>, ResMut<Assets<Image>>),
    mut target: Single<&mut RenderTarget, With<Camera3d>>,
) -> Result {
    let size = (stage.0.size() * window.scale_factor()).round().as_uvec2().max(UVec2::ONE);
    if images.get(&picture.image).is_some_and(|image| image.size() != size) {
        images.insert(&picture.image, canvas(size))?;
        **target = picture.target(window.scale_factor());
        picture.frames_due = FRAMES_AFTER_A_CHANGE;
    }
    Ok(())
}

fn redraw(
    (shown, wiring, layers, map): (Res<Shown>, Res<Wiring>, Res<Layers>, Res<FieldMap>),
    (settings, frame): (Res<Settings>, Res<FrameCount>),
    mut picture: ResMut<Picture>,
    mut camera: Single<(&mut Camera, &Transform), With<Camera3d>>,
    mut drawn: Local<Option<(Settings, Transform, u64)>>,
) {
    let before = drawn.replace((settings.clone(), *camera.1, map.edition));
    if before != *drawn || wiring.is_changed() || layers.is_changed() || shown.is_changed() {
        picture.frames_due = FRAMES_AFTER_A_CHANGE;
    }
    camera.0.is_active = picture.frames_due > 0 && frame.0 >= FIRST_FRAME;
    picture.frames_due -= u8::from(camera.0.is_active);
}
