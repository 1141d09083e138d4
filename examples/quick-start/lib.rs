//! Empty. `cargo package` takes in every default member of the workspace, and wants a target of each.
