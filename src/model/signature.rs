//! SSH signatures of git commits, verified in process.

use ssh_key::{HashAlg, PublicKey, SshSig};

/// A key from `signers`.
#[derive(Clone, Debug)]
pub struct Signer(PublicKey);

impl Signer {
    pub fn parse(line: &str) -> Option<Self> {
        PublicKey::from_openssh(line.trim()).ok().map(Self)
    }

    /// As `ssh-keygen -l` prints it: the fingerprint, then the key's comment.
    fn name(&self) -> String {
        let comment = self.0.comment().as_str_lossy();
        format!("{} {comment}", self.0.fingerprint(HashAlg::Sha256))
            .trim_end()
            .into()
    }
}

/// The name of the signer who signed this raw commit object, else why none did.
pub fn verify(commit: &[u8], sha256: bool, signers: &[Signer]) -> Result<String, &'static str> {
    let (signed, armored) = split(
        commit,
        if sha256 {
            b"gpgsig-sha256 "
        } else {
            b"gpgsig "
        },
    );
    if armored.is_empty() {
        return Err("is not signed");
    }
    let signature = SshSig::from_pem(armored).map_err(|_| "has a signature that is not SSH")?;
    let signer = signers
        .iter()
        .find(|signer| signer.0.key_data() == signature.public_key());
    let signer = signer.ok_or("is signed with a key that is not in `signers`")?;
    match signer.0.verify("git", &signed, &signature) {
        Ok(()) => Ok(signer.name()),
        Err(_) => Err("has a signature that does not match it"),
    }
}

/// The commit without its signature headers, and the value of the one named `header`.
fn split(commit: &[u8], header: &[u8]) -> (Vec<u8>, Vec<u8>) {
    let mut signed = Vec::new();
    let mut signature = Vec::new();
    let mut lines = commit.split_inclusive(|byte| *byte == b'\n');
    let mut in_signature = false;
    let mut in_ours = false;
    for line in lines.by_ref() {
        let continued = line.strip_prefix(b" ");
        if continued.is_none() {
            in_signature = line.starts_with(b"gpgsig");
            in_ours = line.starts_with(header);
        }
        if in_ours {
            signature.extend(continued.unwrap_or_else(|| &line[header.len()..]));
        } else if !in_signature {
            signed.extend(line);
        }
        if line == b"\n" {
            break;
        }
    }
    signed.extend(lines.flatten());
    (signed, signature)
}
