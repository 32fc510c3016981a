//! Folds what repeats, whichever tool printed it.

pub mod exact;
pub mod similar;
pub mod template;
