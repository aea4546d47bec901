//! The frames of encrypted UDP: an IV, and then AES-128-CBC with PKCS #7 padding.

use aes::Aes128;
use aes::cipher::block_padding::Pkcs7;
use aes::cipher::{BlockModeDecrypt, BlockModeEncrypt, KeyIvInit};

/// A real client's is random.
const IV: [u8; 16] = *b"any sixteen will";

pub fn encrypt(key: &[u8], frames: &[u8]) -> Vec<u8> {
    let cipher = cbc::Encryptor::<Aes128>::new_from_slices(key, &IV).unwrap();
    [&IV[..], &cipher.encrypt_padded_vec::<Pkcs7>(frames)].concat()
}

pub fn decrypt(key: &[u8], body: &[u8]) -> Vec<u8> {
    let (iv, text) = body.split_at(IV.len());
    let cipher = cbc::Decryptor::<Aes128>::new_from_slices(key, iv).unwrap();
    cipher.decrypt_padded_vec::<Pkcs7>(text).expect("the padding")
}
