"""Makes each changed piece of C++ leave its mark when it runs, in the file that Python marks."""

from collections.abc import Iterator, Sequence

from checks.analysis.cpp.spots import FIRST_MARK, MAX_MARKS, NativeSpot
from checks.change.commit import Commit
from checks.model.lines import Splice

_BYTE_ORDER_MARK = b"\xef\xbb\xbf"
# It includes no header, which could change what the file's own names mean. The numbers are Linux's
# O_RDWR, SEEK_END, PROT_READ | PROT_WRITE and MAP_SHARED.
_OPENING = """\
#ifndef {name}_DEFINED
#define {name}_DEFINED
#ifdef __cplusplus
extern "C" {{
char *{name}_getenv(const char *) __asm__("getenv");
int {name}_open(const char *, int, ...) __asm__("open");
long {name}_lseek(int, long, int) __asm__("lseek");
void *{name}_mmap(void *, unsigned long, int, int, int, long) __asm__("mmap");
int {name}_close(int) __asm__("close");
}}
inline char *{name}_map() {{
  const char *path = {name}_getenv("KVBOT_MARKS");
  int file = path ? {name}_open(path, 2) : -1;
  if (file < 0) return nullptr;
  bool fits = {name}_lseek(file, 0, 2) >= {size};
  void *slots = fits ? {name}_mmap(nullptr, {size}, 3, 1, file, 0) : nullptr;
  {name}_close(file);
  return reinterpret_cast<long>(slots) == -1 ? nullptr : static_cast<char *>(slots);
}}
#ifdef __CUDACC__
__host__ __device__
#endif
inline void {name}(int slot) {{
#ifndef __CUDA_ARCH__
  static char *const slots = {name}_map();
  if (slots && !__atomic_load_n(slots + slot, __ATOMIC_RELAXED)) {{
    __atomic_store_n(slots + slot, 1, __ATOMIC_RELAXED);
  }}
#endif
  static_cast<void>(slot);
}}
#endif
#endif
#line 1
"""


def marking(head: Commit, spots: Sequence[NativeSpot]) -> Iterator[Splice]:
    """The edits that put the marks in. Each file has its own function, in whatever namespace."""
    by_path: dict[str, list[NativeSpot]] = {}
    for each in spots:
        by_path.setdefault(each.spot.path, []).append(each)
    for path, own in by_path.items():
        name = f"kvbot_mark_{own[0].spot.mark}"
        skipped = 3 if (head.read(path) or b"").startswith(_BYTE_ORDER_MARK) else 0
        yield Splice(path, 0, skipped, _OPENING.format(name=name, size=FIRST_MARK + MAX_MARKS))
        insertions = [
            (offset, rank, text.replace("@", f"{name}({each.spot.mark})"))
            for each in own
            for offset, rank, text in each.place.insertions
        ]
        joined: dict[int, str] = {}
        for offset, _, text in sorted(insertions, key=lambda insertion: insertion[:2]):
            joined[offset] = joined.get(offset, "") + text
        yield from (Splice(path, offset, offset, text) for offset, text in joined.items())


def spliced(commit: Commit, splices: Sequence[Splice]) -> dict[str, bytes]:
    """The text of each file that they edit."""
    texts = {splice.path: commit.read(splice.path) or b"" for splice in splices}
    for splice in sorted(splices, reverse=True):
        text = texts[splice.path]
        texts[splice.path] = text[: splice.start] + splice.text.encode() + text[splice.stop :]
    return texts
