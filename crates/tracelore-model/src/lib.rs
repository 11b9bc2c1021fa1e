//! Learning a whole model, its file, and exports.
