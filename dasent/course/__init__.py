"""What the labs and the course's units share. Each lab's checks are in one of the modules `lab1` to `lab7`."""

from dasent.course.checking import check
from dasent.course.pictures import boundaries, moons

__all__ = ["boundaries", "check", "moons"]
