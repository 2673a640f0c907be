tine_folder(interchange USES tine_report)
