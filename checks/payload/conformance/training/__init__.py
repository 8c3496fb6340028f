"""Trains a small network through Trainer or Module, and compares its weights with numpy's."""
