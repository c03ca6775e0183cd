"""Git objects, trees and packs, with no knowledge of notes."""
