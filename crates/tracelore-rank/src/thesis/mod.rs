//! The ranking functions of Göbl 2023.
