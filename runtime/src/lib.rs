//! What every library built by eirc links.
