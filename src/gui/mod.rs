//! The 3D workbench.
