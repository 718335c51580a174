//! Reading a package from a file or a folder.

pub mod reader;
