//! Fields, paths and lumped electrical models.
