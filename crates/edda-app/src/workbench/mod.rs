pub(crate) const CLASSIFIER: &str = "classifier";
