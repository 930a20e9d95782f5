//! Recognizes a transfer that would follow a redirect in PHP code.
//!
//! The receiver chooses `Location`, and clients parse it in different ways. So a transfer counts as
//! the redirect unless every parser would send the redirect to another host.

use bstr::ByteSlice;
use url::Url;

use crate::egress::Destination;

/// In the form in which hosts are compared. `None` for an invalid URL.
pub fn parse_host(url: &[u8]) -> Option<String> {
    get_host(&Url::parse(str::from_utf8(url).ok()?).ok()?)
}

pub fn get_host(url: &Url) -> Option<String> {
    Some(url.host_str()?.trim_end_matches('.').to_owned())
}

/// Whether a transfer to `next_host` may follow the 3xx response `head` from `source_host`.
pub fn may_follow_redirect(
    head: &[u8],
    source_host: Option<&str>,
    next_host: Option<&str>,
) -> bool {
    let head = head.to_ascii_lowercase();
    let mut lines = head.lines().filter(|line| line.contains_str("location"));
    let Some(line) = lines.next() else { return false };
    let is_folded = head.contains_str("\n ") || head.contains_str("\n\t");
    let location = line.strip_prefix(b"location:").map(<[u8]>::trim_ascii).filter(|location| {
        let is_plain = location.iter().all(|byte| byte.is_ascii_graphic() && *byte != b'\\');
        is_plain && !is_folded && lines.next().is_none()
    });
    let target_host = location.and_then(|location| match location {
        [b'/', b'/', ..] => None,
        [b'/', ..] => source_host.map(str::to_owned),
        _ => {
            let rest = location.strip_prefix(b"https").or(location.strip_prefix(b"http"))?;
            parse_host(Destination::parse(&[b"https", rest].concat()).ok()?.url.as_bytes())
        }
    });
    target_host.zip(next_host).is_none_or(|(target_host, next_host)| target_host == next_host)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn is_refused(headers: &str, url: &str) -> bool {
        let head = format!("HTTP/1.1 302 Found\r\n{headers}\r\n\r\n");
        may_follow_redirect(
            head.as_bytes(),
            Some("a.example"),
            parse_host(url.as_bytes()).as_deref(),
        )
    }

    #[test]
    fn a_clear_location_refuses_only_its_host() {
        for (header, url) in [
            ("Location: /next", "https://A.example./next"),
            ("LOCATION:HTTP://B.example:81/x", "http://b.example:81/x"),
            ("Location: https://user@10.0.0.1/", "https://0xa.1/"),
        ] {
            assert!(is_refused(header, url), "{header}");
            assert!(is_refused(header, "not a URL"), "{header}");
            assert!(!is_refused(header, "https://logs.example/"), "{header}");
        }
        assert!(!is_refused("Server: x", "https://a.example/"));
    }

    #[test]
    fn an_ambiguous_location_refuses_every_host() {
        for headers in [
            "Location: //b.example/",
            "Location: /\\b.example/",
            "Location: https://b.example\\@c.example/",
            "Location: https://0x7f.1/",
            "Location: https://bücher.example/",
            "Location: next",
            "Location : /next",
            "Location: /a\r\nLocation: /b",
            "Location: https://b.example\r\n @c.example/",
        ] {
            assert!(is_refused(headers, "https://logs.example/"), "{headers}");
        }
    }
}
