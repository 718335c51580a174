//! What the outside services said about repositories and packages.

pub mod answers;
pub mod assets;
pub mod facts;
pub mod first_listed;
mod fold;
pub mod holders;
pub mod popular;
pub mod services;
pub mod subject;
