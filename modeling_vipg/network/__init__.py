"""The parts of the network: the paper's partial attention, masked copy and loss."""
