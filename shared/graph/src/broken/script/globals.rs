//! Names that a script can use without declaring them. A project that drops its own version gets the platform's.

use crate::broken::builder::is_listed;

const MEMBERS: &str =
    "constructor toString toLocaleString valueOf hasOwnProperty prototype name length call apply bind";
const GLOBALS: &str = "Array Atomics Attr Audio BigInt Blob Boolean Buffer Cache Comment Crypto Date Document File \
    FormData Function Headers History Image Intl Iterable Iterator JSON JSX Location Map Math Navigator Node NodeJS \
    Notification Number Object Option Performance Promise Proxy Range React Reflect RegExp Request Response Screen \
    Selection Set Storage String Symbol Temporal Text Window Worker \
    Awaited Capitalize Exclude Extract InstanceType Lowercase NoInfer NonNullable Omit Parameters Partial Pick \
    PropertyKey Readonly Record Required ReturnType Uppercase \
    alert atob btoa close confirm console crypto document escape event exports fetch focus global globalThis history \
    indexedDB isFinite isNaN length localStorage location module name navigator open origin parent parseFloat parseInt \
    performance print process prompt queueMicrotask require screen self sessionStorage status stop structuredClone top \
    unescape window __dirname __filename \
    after afterAll afterEach assert before beforeAll beforeEach context describe expect it jest suite test vi $ _";
const GLOBAL_STARTS: &str =
    "Abort Async CSS DOM Disposable HTML IDB Media RTC SVG TextDecoder TextEncoder URL Weak Web XML";
const GLOBAL_ENDINGS: &str = "Array Buffer Channel Element Event EventTarget Immediate Info Init Interval Like Observer \
    Stream Timeout URI URIComponent AnimationFrame IdleCallback AggregateError RangeError SyntaxError TypeError";

pub fn may_add_globals(text: &str) -> bool {
    ["declare ", "window.", "global.", "globalThis."].iter().any(|sign| text.contains(sign))
}

pub fn is_built_in(name: &str, is_member: bool) -> bool {
    if is_member {
        return is_listed(name, MEMBERS);
    }
    is_listed(name, GLOBALS)
        || GLOBAL_STARTS.split(' ').any(|start| name.starts_with(start))
        || GLOBAL_ENDINGS.split(' ').any(|ending| name.ends_with(ending))
}
