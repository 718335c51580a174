//! The names that a listing rests on, and whether they are still owned.
