// The server renders every view. These modules add behaviour to its `data-` attributes.
import "./box.js";
import "./complete.js";
import "./drop.js";
import "./forms.js";
import "./grid.js";
import "./keys.js";
import "./select.js";
import "./watch.js";
