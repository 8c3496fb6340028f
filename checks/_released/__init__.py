"""What keeps programs and data of earlier releases working. Nothing new should use it."""
