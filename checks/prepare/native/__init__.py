"""A library of the commit's own C++: where it is kept, and the proof of what is in it."""
