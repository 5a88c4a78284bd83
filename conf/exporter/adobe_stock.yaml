_target_: tagscout.plugins.exporter.adobe_stock.AdobeStock
