"""Matrix products with the kinds of fault that are reported in public trackers."""

from zoo.products import arithmetic, float_scales, layout, narrow_scales
from zoo.products.parts import PRODUCT_FAULTS

__all__ = ["PRODUCT_FAULTS", "arithmetic", "float_scales", "layout", "narrow_scales"]
