"""Pictures of a motion, and the mannequin that shows one without a rig."""
