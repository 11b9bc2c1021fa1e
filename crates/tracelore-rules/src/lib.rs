//! Rules of event logs: templates, mining, and selection by description length.
