use sha2::{Digest, Sha256};

/// Identifies a sequence of parts. Where one part ends and the next begins matters.
pub fn digest(parts: impl IntoIterator<Item = impl AsRef<[u8]>>) -> [u8; 16] {
    let mut hasher = Sha256::new();
    for part in parts {
        hasher.update((part.as_ref().len() as u64).to_le_bytes());
        hasher.update(part);
    }
    let full = hasher.finalize();
    std::array::from_fn(|index| full[index])
}

/// [`digest`] in hexadecimal, for recording where a result came from.
pub fn fingerprint(parts: impl IntoIterator<Item = impl AsRef<[u8]>>) -> String {
    hex::encode(digest(parts))
}

/// A random-looking number that depends on nothing but the seed and the text.
pub fn seed_from(seed: u32, text: &str) -> u64 {
    u128::from_le_bytes(digest([&seed.to_le_bytes(), text.as_bytes()])) as u64
}
